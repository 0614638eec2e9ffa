"""One account's calls to its own Mastodon server."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from urllib import parse

from pydantic import BaseModel, RootModel, ValidationError

from tenants.clients.errors import NeedsUser, Reason, Refused, TryLater
from tenants.clients.mastodon.failures import failure, login_refused
from tenants.clients.mastodon.objects import Account, Instance, Json, Notification, Status, Statuses, Upload
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient, Reply, parse_address
from tenants.clients.web.http import unanswered

_Model = TypeVar("_Model", bound=BaseModel)

PAGE = 40
_Page = RootModel[list[Status]]
_Notifications = RootModel[list[Notification]]
_UPLOAD_SECONDS = 30
_SLOWEST_BYTES_PER_SECOND = 100_000
_POLL_SECONDS = (0.2, 0.5, 1, 2, *[5] * 60)


class MastodonClient:
    """`server` is a scheme and a host. With no token, only what is open to all can be called."""

    def __init__(self, web: GuardedClient, server: str, token: str = "") -> None:
        self._web = web
        self._token = token
        self.server = server
        self.host = parse_address(server).host

    def instance(self) -> Instance:
        for version in ("v2", "v1"):
            try:
                answer = self.call("GET", f"/api/{version}/instance").json()
            except Refused as error:
                if error.reason == Reason.FORBIDDEN_ADDRESS:
                    raise
                continue
            if isinstance(answer, dict) and answer.get("version"):
                return Instance.stated_in(answer)
        raise Refused(f"{self.host} does not answer as a Mastodon server does.", Reason.NOT_FOUND)

    def me(self) -> Account:
        try:
            return self.read(Account, self.call("GET", "/api/v1/accounts/verify_credentials"))
        except Refused as error:
            # Some servers answer 422 to a token that is nobody's.
            raise (login_refused(self.host) if error.reason == Reason.REFUSED else error) from None

    def status(self, status_id: str) -> Status | None:
        """Returns None if it is gone, or hidden from this account."""
        try:
            return self.read(Status, self.call("GET", f"/api/v1/statuses/{parse.quote(status_id, safe='')}"))
        except Refused as error:
            if error.reason == Reason.NOT_FOUND:
                return None
            raise

    def statuses_of(self, account_id: str, *, after: str | None = None, limit: int = PAGE) -> list[Status]:
        """The posts just after one, or else the latest. Some servers send them all, whatever is asked."""
        query = {"limit": limit, "exclude_reblogs": "true", **({"min_id": after} if after else {})}
        return self.read(_Page, self.call("GET", f"/api/v1/accounts/{account_id}/statuses", params=query)).root

    def notifications(self, kinds: Sequence[str], *, before: str = "") -> list[Notification]:
        """Return a page of these kinds, newest first. Some servers send the other kinds too."""
        query = {"types[]": list(kinds), "limit": PAGE, **({"max_id": before} if before else {})}
        try:
            return self.read(_Notifications, self.call("GET", "/api/v1/notifications", params=query)).root
        except NeedsUser:
            self.me()
            advice = "Connect the account again, and allow read:notifications."
            raise NeedsUser(f"This login may not read notifications on {self.host}. {advice}", Reason.LOGIN) from None

    def resolve(self, address: str) -> Status | None:
        """This server's copy of the post at an address, which it fetches if it has to."""
        query = {"q": address, "type": "statuses", "resolve": "true"}
        found = self.read(Statuses, self.call("GET", "/api/v2/search", params=query)).statuses
        # A search also finds posts that merely hold the address.
        if status := next((status for status in found if address in (status.url, status.uri)), None):
            return status
        # Some servers find none of their own posts that way.
        if address.startswith(f"{self.server}/") and (last := address.rpartition("/")[2]).isalnum():
            status = self.status(last)
        return status if status and address in (status.url, status.uri) else None

    def create(
        self,
        text: str,
        *,
        key: str,
        visibility: str,
        language: str = "",
        warning: str = "",
        media_ids: Sequence[str] = (),
        reply_to: str | None = None,
        quote: str | None = None,
    ) -> Status:
        fields: Json = {
            "visibility": visibility,
            "language": language,
            "spoiler_text": warning,
            "sensitive": bool(warning),
            "media_ids": list(media_ids),
            "in_reply_to_id": reply_to,
            "quoted_status_id": quote,
        }
        body = {"status": text} | {name: value for name, value in fields.items() if value}
        reply = self.call("POST", "/api/v1/statuses", json=body, headers={"Idempotency-Key": key}, writes=True)
        return self.read(Status, reply, writes=True)

    def delete(self, status_id: str) -> None:
        """Returns only if the post is gone. A 404 may also mean that the server has no way to delete."""
        try:
            # Mastodon otherwise leaves its files online for a day, in case the post is to be redrafted.
            reply = self.call("DELETE", f"/api/v1/statuses/{status_id}", params={"delete_media": "true"})
            with suppress(ValidationError):
                Status.model_validate(reply.json())
                return
        except Refused as error:
            if error.reason != Reason.NOT_FOUND:
                raise
        if self.status(status_id):
            raise Refused(f"{self.host} would not delete the post, so it is still up. Delete it on the site itself.")

    def upload(
        self, data: bytes, *, mime: str, description: str, deadline: Deadline, on_progress: Callable[[], object]
    ) -> str:
        """Returns its id once the server has finished with it."""
        reply = self.call(
            "POST",
            "/api/v2/media",
            files={"file": (f"media.{mime.partition('/')[2]}", data, mime)},
            data={"description": description} if description else {},
            timeout=_UPLOAD_SECONDS + len(data) / _SLOWEST_BYTES_PER_SECOND,
        )
        media_id = self.read(Upload, reply).id
        for seconds in _POLL_SECONDS:
            if reply.status == 200:
                return media_id
            deadline.sleep(seconds)
            on_progress()
            reply = self.call("GET", f"/api/v1/media/{media_id}")
        raise TryLater(f"{self.host} is taking too long to process the file.")

    def call(
        self, method: str, path: str, *, writes: bool = False, headers: dict[str, str] | None = None, **content: Any
    ) -> Reply:
        """Returns only a success. `writes` marks a request that must not be blindly repeated."""
        login = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        headers = {"Accept": "application/json", **login, **(headers or {})}
        try:
            reply = self._web.send(
                method, self.server + path, is_secret=True, writes=writes, headers=headers, **content
            )
        except Refused as error:
            # An answer that is too large is refused after the request has had its effect.
            if error.reason == Reason.FORBIDDEN_ADDRESS:
                raise
            raise unanswered(str(error), writes=writes) from None
        if not reply.is_success:
            raise failure(reply, writes=writes, token=self._token)
        return reply

    def read(self, model: type[_Model], reply: Reply, *, writes: bool = False) -> _Model:
        try:
            return model.model_validate(reply.json())
        except ValidationError:
            raise unanswered(f"{self.host} sent an answer that could not be read.", writes=writes) from None
