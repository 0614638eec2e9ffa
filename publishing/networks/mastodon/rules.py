"""What one Mastodon server takes, by the limits that it stated when the account was connected."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from publishing.media.prepared import Prepared
from publishing.models import Draft, Media
from publishing.networks.base import Option, Rules
from publishing.networks.mastodon import files
from publishing.networks.mastodon.local_ids import local_id
from publishing.networks.mastodon.text import LINK_TAIL, length, without_bare_mentions
from tenants.clients.mastodon.objects import Instance
from tenants.models import Connection

# As the user is offered them, and as the API has them.
VISIBILITIES = {"public": "public", "unlisted": "unlisted", "followers": "private"}
_MAX_WARNING = 200
_LANGUAGE = r"([a-z]{2,3}(-[A-Za-z]{2,4})?)?"
_POST_LINK = re.compile(
    r"https?://[^/]+/(@[\w.@-]+(/statuses)?|(ap/)?users/[\w.-]+/statuses|notice|objects|[\w.-]+/p)/\d[\w.]*/?"
)
_AUTHOR = re.compile(r"https?://(?P<host>[^/]+)/(@|users/|(?=[\w.-]+/p/))(?P<name>[\w.@-]+)/")


class MastodonRules(Rules):
    link_tail = LINK_TAIL

    def __init__(self, connection: Connection, options: Mapping[str, str] | None = None) -> None:
        self.instance = Instance.model_validate(connection.limits)
        super().__init__(connection, options)
        self.max_images = self.instance.max_media_attachments
        self.max_alt_text = self.instance.description_limit
        self.quote_room = self.instance.characters_reserved_per_url + 1

    @property
    def limit(self) -> int:
        return max(0, self.instance.max_characters - length(self.options["warning"], self.instance))

    def length(self, text: str) -> int:
        return length(without_bare_mentions(text), self.instance)

    def is_own_handle(self, handle: str) -> bool:
        return "@" in handle

    def offers(self) -> dict[str, Option]:
        privacy, language = self.connection.limits.get("privacy", "public"), self.connection.limits.get("language", "")
        usual_language = language if re.fullmatch(_LANGUAGE, language) else ""
        choices = tuple(each for each in VISIBILITIES if each != "followers" or self.instance.has_followers_only)
        return {
            "visibility": Option("Visibility", privacy if privacy in choices else choices[-1], choices),
            "warning": Option(
                "Content warning",
                pattern=f".{{0,{_MAX_WARNING}}}",
                hint=f"One line, of up to {_MAX_WARNING} characters.",
            ),
            "language": Option("Language", usual_language, pattern=_LANGUAGE, hint="A code such as en, de or ja."),
        }

    def options_for_source(self, extras: Mapping[str, Any]) -> dict[str, str]:
        return {"warning": warning[:_MAX_WARNING]} if (warning := extras.get("content_warning")) else {}

    def options_for_answer(self, extras: Mapping[str, Any]) -> dict[str, str]:
        is_louder = extras.get("unlisted") and self.options["visibility"] == "public"
        return self.options_for_source(extras) | ({"visibility": "unlisted"} if is_louder else {})

    def needs_fitting(self, media: Media) -> bool:
        return files.needs_fitting(media, self.instance)

    def fit(self, media: Media, source: Path, workdir: Path) -> Prepared:
        return files.fit(media, source, workdir, self.instance)

    def can_quote(self, draft: Draft) -> bool:
        return self.instance.is_mastodon and self.instance.has_quotes and self.can_reply(draft.source_url)

    def can_reply(self, url: str) -> bool:
        return bool(_POST_LINK.fullmatch(url) or local_id(self.connection, url))

    def names_author(self, url: str) -> bool:
        return bool(_POST_LINK.fullmatch(url) and _AUTHOR.match(url))

    def reply_opening(self, url: str, *, author: str = "") -> str:
        if not author and (named := _AUTHOR.match(url)):
            author = named["name"] if "@" in named["name"] else f"{named['name']}@{named['host']}"
        return "" if author in ("", self.connection.handle) else f"@{author} "

    def profile_url(self) -> str:
        return self.connection.limits.get("url") or f"{self.connection.server}/@{self.connection.handle.split('@')[0]}"
