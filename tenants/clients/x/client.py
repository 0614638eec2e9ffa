from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from tenants.clients.errors import NeedsUser, OutcomeUnknown, Reason, Refused, ServiceError
from tenants.clients.x.failures import READ_ONLY, unavailable
from tenants.clients.x.objects import Page, Post, User, as_id, as_list, as_text
from tenants.clients.x.session import XSession, reading_answer
from tenants.clients.x.uploads import Uploads
from tenants.parsing.decoding import storable

MIN_PAGE = 5
MIN_SEARCH_PAGE = 10
MAX_PAGE = 100

# Plain fields are free. Expanding authors or referenced posts would be billed per object.
_FIELDS = {
    "tweet.fields": "author_id,created_at,conversation_id,in_reply_to_user_id,referenced_tweets,"
    "note_tweet,article,entities,attachments,public_metrics"
}


class XClient:
    def __init__(self, session: XSession, *, app_owner_id: int | None = None) -> None:
        self._session = session
        self._app_owner_id = app_owner_id
        self.uploads = Uploads(session)

    @property
    def clock_lead(self) -> timedelta:
        """How far this host's clock is ahead of X's, at least, going by the answers so far."""
        return self._session.clock_lead

    def read_clock(self) -> datetime | None:
        """A moment that has passed by X's own clock: the date on its last answer, or on that to a free call."""
        if self._session.last_date is None:
            try:
                self._session.request("GET", "/2/users/me")
            except ServiceError as error:
                # This call has a rate limit of its own, and a refusal is dated too.
                if not isinstance(error, Refused) and error.reason != Reason.RATE_LIMIT:
                    raise
        return self._session.last_date

    def me(self) -> User:
        """Whose token this is, provided that it can post."""
        body, headers = self._session.request("GET", "/2/users/me", {"user.fields": "subscription_type"})
        if headers.get("x-access-level") == "read":
            raise NeedsUser(READ_ONLY, Reason.X_READ_ONLY)
        with reading_answer():
            return User.parse(body["data"])

    def users(self, handles: Sequence[str]) -> list[User]:
        """Those that exist, out of at most MAX_PAGE handles."""
        query = {"usernames": ",".join(handles), "user.fields": "description"}
        return self._users(self._session.request("GET", "/2/users/by", query)[0])

    def list_summary(self, list_id: int) -> tuple[str, int]:
        """A List's name, and how many members it has."""
        body, _ = self._session.request("GET", f"/2/lists/{list_id}", {"list.fields": "member_count"})
        if body.get("errors") and not body.get("data"):
            raise Refused("X has no such List, or it is private.", Reason.NOT_FOUND)
        with reading_answer():
            summary = storable(body["data"]["name"]), int(body["data"]["member_count"])
        self._session.bill("list_read", f"list:{list_id}")
        return summary

    def list_members(self, list_id: int, *, most: int) -> list[User]:
        """Each is billed, so no more than `most` are asked for."""
        members: list[User] = []
        query: dict[str, Any] = {"user.fields": "description"}
        while len(members) < most:
            query["max_results"] = min(MAX_PAGE, most - len(members))
            body, _ = self._session.request("GET", f"/2/lists/{list_id}/members", query)
            members += self._users(body)
            query["pagination_token"] = _next_token(body)
            if not query["pagination_token"]:
                break
        return members

    def timeline(
        self,
        user_id: int,
        *,
        size: int,
        since_id: int | None = None,
        until_id: int | None = None,
        start_time: datetime | None = None,
        exclude: Sequence[str] = (),
        token: str | None = None,
    ) -> Page:
        query = {
            "max_results": size,
            "since_id": since_id,
            "until_id": until_id,
            "start_time": start_time and start_time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "exclude": ",".join(exclude) or None,
            "pagination_token": token,
        }
        price = "own_post_read" if user_id == self._app_owner_id else "post_read"
        return self._page(self._read(f"/2/users/{user_id}/tweets", query), price, author_id=user_id)

    def conversation(self, conversation_id: int, *, author_id: int, size: int, token: str | None = None) -> Page:
        """The author's own posts in a conversation, from the last 7 days."""
        query = {
            "query": f"conversation_id:{conversation_id} from:{author_id}",
            "max_results": size,
            "next_token": token,
        }
        return self._page(self._read("/2/tweets/search/recent", query))

    def mentions(
        self, user_id: int, *, size: int, since_id: int, until_id: int | None = None, token: str | None = None
    ) -> tuple[Page, dict[int, str]]:
        """Return posts that mention the user, and their authors' handles by id. The authors are billed too."""
        query = {"max_results": size, "since_id": since_id, "until_id": until_id, "pagination_token": token}
        body = self._read(f"/2/users/{user_id}/mentions", query | {"expansions": "author_id"})
        page = self._page(body)
        with reading_answer():
            authors = self._users({"data": as_list(body.get("includes", {}).get("users"))})
        return page, {author.id: author.handle for author in authors}

    def post(self, post_id: int) -> Post:
        return self._one(self._read(f"/2/tweets/{post_id}", {}))

    def posts(self, post_ids: Sequence[int]) -> list[Post]:
        """Those that still exist, out of at most MAX_PAGE ids."""
        body, _ = self._session.request("GET", "/2/tweets", {"ids": ",".join(map(str, post_ids)), **_FIELDS})
        return self._page(body).posts

    def picture_url(self, post_id: int) -> str | None:
        query = {"expansions": "attachments.media_keys", "media.fields": "url,preview_image_url"}
        body = self._read(f"/2/tweets/{post_id}", query)
        self._one(body)
        with reading_answer():
            media = (as_list(body.get("includes", {}).get("media")) or [{}])[0]
            return as_text(media.get("url") or media.get("preview_image_url") or "") or None

    def create_post(
        self,
        text: str,
        *,
        has_link: bool,
        reply_to: int | None = None,
        quote: int | None = None,
        media_ids: Sequence[str] = (),
        made_with_ai: bool = False,
        is_summoned: bool = False,
    ) -> int:
        fields = {
            "text": text,
            "reply": reply_to and {"in_reply_to_tweet_id": str(reply_to)},
            "quote_tweet_id": quote and str(quote),
            "media": media_ids and {"media_ids": list(media_ids)},
            "made_with_ai": made_with_ai,
        }
        given = {name: value for name, value in fields.items() if value}
        body, _ = self._session.request("POST", "/2/tweets", writes=True, json=given)
        with reading_answer(writes=True):
            post_id = as_id(body["data"]["id"])
        self.bill_post(post_id, has_link=has_link, is_summoned=is_summoned)
        return post_id

    def bill_post(self, post_id: int, *, has_link: bool, is_summoned: bool = False) -> None:
        """Also for a post found on the timeline after its answer was lost. Counted once either way."""
        self._session.bill("post_with_link" if has_link else "reply" if is_summoned else "post", f"created:{post_id}")

    def delete_post(self, post_id: int) -> None:
        """Safe to repeat: a post that is already gone counts as deleted."""
        try:
            body, _ = self._session.request("DELETE", f"/2/tweets/{post_id}")
        except Refused as error:
            if error.reason != Reason.NOT_FOUND:
                raise
        else:
            match body:
                case {"data": {"deleted": True}}:
                    self._session.bill("delete")
                case {"data": {"deleted": False}}:
                    self._require_gone(post_id)
                case _ if "not-found" not in str(body):
                    raise OutcomeUnknown("X did not confirm that the post is deleted.")

    def _require_gone(self, post_id: int) -> None:
        try:
            self.post(post_id)
        except Refused as error:
            if error.reason != Reason.NOT_FOUND:
                raise
        else:
            raise Refused("X did not delete the post, and gave no reason. Try again, or delete it on X.")

    def _users(self, body: dict[str, Any]) -> list[User]:
        with reading_answer():
            users = [User.parse(data) for data in _listed(body)]
        for user in users:
            self._session.bill("user_read", f"user:{user.id}", user.id)
        return users

    def _read(self, path: str, query: dict[str, Any]) -> dict[str, Any]:
        body, _ = self._session.request("GET", path, query | _FIELDS)
        if body.get("errors") and not body.get("data"):
            raise unavailable(str(body).lower())
        with reading_answer():
            if not body:
                raise ValueError
        return body

    def _one(self, body: dict[str, Any]) -> Post:
        with reading_answer():
            return self._page({"data": [body["data"]]}).posts[0]

    def _page(self, body: dict[str, Any], price: str = "post_read", *, author_id: int = 0) -> Page:
        with reading_answer():
            found = [{"author_id": author_id, **data} for data in _listed(body)]
            # X has billed them whether or not they can be read.
            for data in found:
                self._session.bill(price, f"post:{as_id(data['id'])}", as_id(data["author_id"]))
            posts = [Post.parse(data) for data in found]
        return Page(posts, _next_token(body))


def _listed(body: dict[str, Any]) -> list[Any]:
    """The objects in an answer. None at all counts only if X says so, or a garbled answer would pass for that."""
    found = as_list(body.get("data"))
    if not (found or body.get("data") == [] or body.get("errors") or body["meta"]["result_count"] == 0):
        raise ValueError("The results are missing.")
    return found


def _next_token(body: dict[str, Any]) -> str | None:
    with reading_answer():
        token = body.get("meta", {}).get("next_token")
        return None if token is None else as_text(token)
