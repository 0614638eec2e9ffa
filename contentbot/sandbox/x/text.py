"""How X reads a post: what is a link, and how long the text counts as."""

import re
import unicodedata
from collections.abc import Iterator

LIMIT = 280
PREMIUM_LIMIT = 25_000
LINK_WEIGHT = 23

# Every country code, but only the better-known of the other endings.
_ENDINGS = """
    com net org edu gov mil int info biz name pro mobi app dev xyz blog news tech online site store shop cloud page
    link live world space design studio media social club email wiki zip mov art fun one top today network agency
    digital tools team codes systems software science finance money games video chat run now new how fyi bot google
    ac ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bm bn bo br bs bt bv bw by bz ca cc
    cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg er es et eu fi fj fk fm fo fr ga gb
    gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke
    kg kh ki km kn kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc md me mg mh mk ml mm mn mo mp mq mr ms mt mu
    mv mw mx my mz na nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw
    sa sb sc sd se sg sh si sj sk sl sm sn so sr ss st su sv sx sy sz tc td tf tg th tj tk tl tm tn to tr tt tv tw tz
    ua ug uk us uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw
"""
_PATH_CHARACTER = r"[a-z0-9\u00c0-\u024f\u0400-\u04ff!*';:=+,.$/%#\[\]\-_~@|&?]"
_PATH_END = r"[a-z0-9\u00c0-\u024f\u0400-\u04ff=_#/+&\-]"
_BRACKETS = rf"\({_PATH_CHARACTER}+\)"
LINK = re.compile(
    rf"""(?<![a-z0-9@$\#])
    (?: https?://(?:[\w-]{{1,63}}\.)+[a-z]{{2,24}}
      | (?<![-_./])(?:[a-z0-9][a-z0-9-]{{0,62}}\.)+(?:{"|".join(_ENDINGS.split())})
    )(?![a-z0-9@+-])
    (?::\d+)?
    (?:/(?:(?:{_PATH_CHARACTER}|{_BRACKETS})*(?:{_PATH_END}|{_BRACKETS}))?|\?{_PATH_CHARACTER}*{_PATH_END})?
    """,
    re.IGNORECASE | re.VERBOSE,
)
MENTION = re.compile(r"(?<![\w@/])@([A-Za-z0-9_]{1,15})\b")
HASHTAG = re.compile(r"(?<![\w&/])#(\w*[^\W\d]\w*)")
CASHTAG = re.compile(r"(?<!\S)\$([A-Za-z]{1,6}(?:[._][A-Za-z]{1,2})?)(?!\w)")

_PICTOGRAPH = (
    r"(?:[\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935\u2b05-\u2b55"
    r"\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]|[\u00a9\u00ae](?=\ufe0f))"
    r"[\ufe0f\U0001f3fb-\U0001f3ff]?[\U000e0020-\U000e007f]*"
)
_EMOJI = rf"[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3|{_PICTOGRAPH}(?:\u200d{_PICTOGRAPH})*"
_UNIT = re.compile(rf"({_EMOJI})|([\u0000-\u10ff\u2000-\u200d\u2010-\u201f\u2032-\u2037])|.", re.DOTALL)


def normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def weighted_length(text: str) -> int:
    return sum(weight for _, weight in _units(unicodedata.normalize("NFC", text)))


def cut(text: str, limit: int) -> str:
    """The longest start of the text that fits, with no link or emoji split."""
    kept = []
    for unit, weight in _units(text):
        limit -= weight
        if limit < 0:
            break
        kept.append(unit)
    return "".join(kept)


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, as (piece, whether it is a link)."""
    position = 0
    for link in LINK.finditer(text):
        yield text[position : link.start()], False
        yield link[0], True
        position = link.end()
    yield text[position:], False


def _units(text: str) -> Iterator[tuple[str, int]]:
    for piece, is_link in pieces(text):
        if is_link:
            yield piece, LINK_WEIGHT
        else:
            yield from ((unit[0], 1 if unit[2] else 2) for unit in _UNIT.finditer(piece))
