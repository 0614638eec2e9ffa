"""One account's calls to its PDS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tenants.clients.bluesky import identity, records, sessions
from tenants.clients.bluesky.sessions import Session
from tenants.clients.bluesky.xrpc import Json, NotLoggedIn, Rejected, call, reading
from tenants.clients.errors import Reason, TryLater
from tenants.clients.web.guarded import GuardedClient

MENTION_REASONS = ("mention", "reply", "quote")
_RESTRICTIONS = "app.bsky.actor.defs#postInteractionSettingsPref"
_POSTS_A_CALL = 25
_UPLOAD_SECONDS = 30
_SLOWEST_BYTES_PER_SECOND = 500_000


class Write(NamedTuple):
    collection: str
    key: str
    record: Json


class Restrictions(NamedTuple):
    """The rules that an account wants on its new posts."""

    replying: list[Json] | None  # with None anyone may, and with no rule nobody
    quoting: list[Json]


@dataclass(frozen=True)
class Post:
    """A post as the AppView shows it to this account."""

    reference: Json  # its uri and cid
    root: Json  # the same, of its thread's first post
    allows_quotes: bool
    allows_replies: bool
    counts: dict[str, int]


class BlueskyClient:
    """`keep` is given each new session, to store. `appview` names the service that the PDS is to pass reads on to."""

    def __init__(
        self,
        web: GuardedClient,
        server: str,
        session: Session,
        password: str,
        keep: Callable[[Session], None],
        appview: str,
    ) -> None:
        self._web = web
        self._server = server
        self._session = session
        self._password = password
        self._keep = keep
        self._appview = appview
        self._is_renewed = False
        self.did = session.did

    def is_unverified(self) -> bool:
        """Whether its email address has yet to be verified."""
        return sessions.is_unverified(self._logged_in("GET com.atproto.server.getSession"))

    def restrictions(self) -> Restrictions:
        # No AppView is named, since the PDS keeps these itself and would pass the call on to any but its own.
        answer = self._logged_in("GET app.bsky.actor.getPreferences")
        with reading():
            chosen: Json = next((each for each in answer["preferences"] if each["$type"] == _RESTRICTIONS), {})
            return Restrictions(chosen.get("threadgateAllowRules"), chosen.get("postgateEmbeddingRules") or [])

    def resolve(self, handle: str) -> str:
        """Return a handle's DID, or nothing if it names nobody."""
        return identity.resolve_handle(self._web, self._server, handle)

    def upload(self, data: bytes, mime: str) -> Json:
        """Return the blob to put in a record. The same bytes always make the same blob."""
        timeout = _UPLOAD_SECONDS + len(data) / _SLOWEST_BYTES_PER_SECOND
        answer = self._logged_in("POST com.atproto.repo.uploadBlob", mime=mime, content=data, timeout=timeout)
        with reading():
            cid, mime = answer["blob"]["ref"]["$link"], answer["blob"]["mimeType"].lower()
            records.raw_cid(cid)
            return {"$type": "blob", "ref": {"$link": cid}, "mimeType": mime, "size": len(data)}

    def create(self, writes: Sequence[Write]) -> None:
        """Write all of the records or none. If a key is in use, the server's answer is a 500."""
        kind = "com.atproto.repo.applyWrites#create"
        body = [{"$type": kind, "collection": w.collection, "rkey": w.key, "value": w.record} for w in writes]
        try:
            answer = self._logged_in(
                "POST com.atproto.repo.applyWrites", writes=True, json={"repo": self.did, "writes": body}
            )
        except Rejected as error:
            if error.name == "BlobNotFound":
                raise TryLater("Bluesky had dropped an upload.", Reason.UPLOAD_GONE) from None
            raise
        with reading(writes=True):
            if len(answer["results"]) != len(writes):
                raise ValueError("not an answer to this request")

    def delete(self, collection: str, key: str) -> None:
        """Delete a record. It is no error if it is gone already."""
        body = {"repo": self.did, "collection": collection, "rkey": key}
        self._logged_in("POST com.atproto.repo.deleteRecord", json=body)

    def posts(self, uris: Sequence[str]) -> dict[str, Post]:
        """Return, by uri, those of the posts that exist."""
        found: dict[str, Post] = {}
        for start in range(0, len(uris), _POSTS_A_CALL):
            query = {"uris": list(uris[start : start + _POSTS_A_CALL])}
            answer = self._logged_in("GET app.bsky.feed.getPosts", params=query, appview=self._appview)
            with reading():
                found |= {view["uri"]: _post(view) for view in answer["posts"]}
        return found

    def notifications(self, cursor: str = "") -> Json:
        """Return a page of the mentions, replies and quotes that this account was notified of, newest first."""
        query = {"reasons": list(MENTION_REASONS), "limit": 50, **({"cursor": cursor} if cursor else {})}
        return self._logged_in("GET app.bsky.notification.listNotifications", params=query, appview=self._appview)

    def read(self, method: str, **query: Any) -> Json:
        """Ask the AppView as this account."""
        return self._logged_in(f"GET {method}", params=query, appview=self._appview)

    def _logged_in(self, line: str, **options: Any) -> Json:
        if self._session.is_expiring and not self._is_renewed:
            self._renew()
        try:
            return call(self._web, self._server, line, token=self._session.access_token, **options)
        except NotLoggedIn:
            self._renew()
        return call(self._web, self._server, line, token=self._session.access_token, **options)

    def _renew(self) -> None:
        self._session = sessions.renew(self._web, self._server, self._session, self._password)
        self._is_renewed = True
        self._keep(self._session)


def _post(view: Json) -> Post:
    viewer, reply = view.get("viewer", {}), view["record"].get("reply")
    return Post(
        reference=_reference(view),
        root=_reference(reply["root"] if reply else view),
        allows_quotes=not viewer.get("embeddingDisabled"),
        allows_replies=not viewer.get("replyDisabled"),
        counts={name: int(view.get(f"{name}Count", 0)) for name in ("like", "repost", "reply", "quote")},
    )


def _reference(view: Json) -> Json:
    records.raw_cid(view["cid"])
    return {"uri": str(view["uri"]), "cid": view["cid"]}
