"""Finding a link however it was pasted: with or without its scheme, `www.`, tracking, fragment or last slash."""

import re
from urllib.parse import unquote

from twitter.sources.text import bare_link, web_link
from twitter.sources.x.handles import find_post_link

_LINK = re.compile(r"(?:https?://|www\.|(?:[\w-]+\.)+[^\W\d]{2,}/)\S+", re.IGNORECASE)
_PROFILE = re.compile(r"(?:\w+\.)?(?:x|twitter)\.com/(\w+)|[^/]+/profile/([^/]+)|([^/]+)/@([^/]+)")
_BLUESKY_POST = re.compile(r"/profile/[^/]+(/post/\w+)")
_WRAPPING = "<>()[].,;:!"
_END = r"(?![\w-])"


def is_link(word: str) -> bool:
    return bool(_LINK.fullmatch(word))


def tidied(word: str) -> str:
    """Return a link without what varies between copies of it, and any other word as it is."""
    if not is_link(link := word.strip(_WRAPPING)):
        return word
    return (
        "https://" + bare_link(link if re.match("https?://", link, re.IGNORECASE) else f"https://{link}").split("#")[0]
    )


def pattern(link: str) -> str:
    """Return a regular expression for a tidied link."""
    # A post's address names its author in more ways than one.
    if post := find_post_link(link):
        return f"/status/{post.id}{_END}"
    if bluesky_post := _BLUESKY_POST.search(link):
        return bluesky_post[1] + _END
    page, query = _split(link)
    spellings = {page, unquote(page), bare_link(web_link(f"https://{page}")) or page}
    found = f"(?:{'|'.join(map(re.escape, sorted(spellings)))}){_END}"
    if not query:
        return found
    # A query may name the page, as YouTube's does, or only say who shared it. So it rules out just those that differ.
    parameters = "|".join(map(re.escape, query.split("&")))
    return rf"{found}(?:(?!/?\?)|/?\?utm_|/?\?(?:\S*&)?(?:{parameters}){_END})"


def site_of(link: str) -> str:
    return f"https://{_split(link)[0].partition('/')[0]}"


def handles_in(link: str) -> list[str]:
    """Return the ways to write the handle whose profile this is."""
    if not (profile := _PROFILE.fullmatch(_split(link)[0])):
        return []
    on_x, on_bluesky, server, name = profile.groups()
    return [name, f"{name}@{server}"] if server else [on_x or on_bluesky]


def _split(link: str) -> tuple[str, str]:
    page, _, query = link.removeprefix("https://").partition("?")
    return page, query
