"""Reading an account's records from its own PDS, which needs no login and never lags."""

from contextlib import suppress

from tenants.clients.bluesky.xrpc import Json, Rejected, call, reading
from tenants.clients.errors import NeedsUser, Reason, Refused, TryLater
from tenants.clients.web.guarded import GuardedClient


class Repository:
    def __init__(self, web: GuardedClient, server: str, did: str) -> None:
        self._web = web
        self._server = server
        self._did = did

    def has(self, collection: str, key: str) -> bool:
        """Only the server's own word for "not found" counts as no."""
        try:
            answer = self._get("com.atproto.repo.getRecord", repo=self._did, collection=collection, rkey=key)
        except Refused as error:
            if isinstance(error, Rejected) and error.name == "RecordNotFound":
                return False
            raise TryLater(str(error)) from None
        with reading():
            if not answer["uri"].endswith(f"/{collection}/{key}"):
                raise ValueError("not an answer to this request")
        return True

    def latest(self, collection: str) -> list[Json]:
        """Return the newest few records, or none if the server will not list them."""
        try:
            answer = self._get("com.atproto.repo.listRecords", repo=self._did, collection=collection, limit="20")
        except Rejected:
            return []
        with reading():
            return [{**record["value"]} for record in answer["records"]]

    def require_open(self) -> None:
        """Raise if the account is closed here, since its records would then be "not found" too."""
        with suppress(TryLater):
            try:
                self._get("com.atproto.sync.getLatestCommit", did=self._did)
            except Rejected as error:
                if error.name.startswith("Repo"):
                    message = "That Bluesky account is deactivated, suspended or has moved. Connect it again."
                    raise NeedsUser(message, Reason.LOGIN) from None

    def _get(self, method: str, **query: str) -> Json:
        return call(self._web, self._server, f"GET {method}", params=query)
