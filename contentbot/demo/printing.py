"""A preview as plain text for a terminal."""

import re
import textwrap
from collections.abc import Iterator

from django.template.defaultfilters import pluralize

from contentbot.bot.outbox.markup import clip
from contentbot.demo.preview import Preview
from twitter.models import Item

_WIDTH = 88
_EXCERPT = 400
_INDENT = "    "
# Control codes drive a terminal, and the direction overrides can make one link look like another.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSCORED = 'These are unscored. Say what you want, such as --interests "databases, no crypto", to have them ranked.'


def digest_lines(preview: Preview) -> Iterator[str]:
    count, sources = len(preview.items), preview.sources
    yield f"{count} post{pluralize(count)} worth a look, from the latest of {sources} source{pluralize(sources)}"
    for number, (item, echoes) in enumerate(preview.items.items(), 1):
        yield ""
        yield from _item_lines(number, item, echoes)
    if preview.below_threshold:
        more = " more" if count else ""
        yield f"\n{preview.below_threshold}{more} scored below the threshold of {preview.threshold}."
    elif count and not preview.has_model and not any(item.score for item in preview.items):
        yield f"\n{_UNSCORED}"


def safe_line(text: str) -> str:
    """Outside text on one line, with nothing in it that a terminal would obey."""
    return _UNSAFE.sub("", " ".join(text.split()))


def _item_lines(number: int, item: Item, echoes: list[Item]) -> Iterator[str]:
    facts = [clip(str(item.source), 60), f"{item.score}/10" if item.score else "unscored"]
    facts.append(f"{item.posted_at.day} {item.posted_at:%b %Y}")
    if len(item.thread) > 1:
        facts.append(f"thread of {len(item.thread)}")
    yield f"{number}.".ljust(len(_INDENT) - 1) + " " + safe_line(" · ".join(facts))
    extras = item.whole_extras
    paragraphs = [
        ("Content warning: ", extras.get("content_warning")),
        ("", item.title),
        ("", item.body),
        ("Quoting ", extras.get("quoted")),
        ("Picture: ", "" if item.whole_text else "; ".join(extras.get("pictures", ()))),
        ("Why: ", item.reason),
    ]
    yield from (_INDENT + line for label, text in paragraphs if text for line in _wrapped(label + text))
    yield _INDENT + safe_line(item.url)
    if item.discussion:
        yield _INDENT + safe_line(f"Discussion: {item.discussion}")
    yield from (_INDENT + safe_line(f"Also {echo.source}: {echo.url}") for echo in echoes)


def _wrapped(text: str) -> list[str]:
    excerpt = clip(safe_line(text), _EXCERPT)
    return textwrap.wrap(excerpt, _WIDTH - len(_INDENT), break_long_words=False, break_on_hyphens=False)
