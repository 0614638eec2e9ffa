"""Keys as people paste them: reading a block of them, and noticing one where it should not be."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from tenants.errors import InvalidInput
from tenants.parsing.decoding import strip_invisible

API_TOKEN_PREFIX = "cbt_"
WEBHOOK_SECRET_PREFIX = "whsec_"

_MAX_BLOCK_CHARACTERS = 100_000
_X_NAMES = ("X_API_KEY", "X_API_SECRET", "X_ACCESS_TOKEN", "X_ACCESS_SECRET")

# What each key is called in .env files and on X's portal, with "_" for any gap between words.
_X = "(?:X_|TWITTER_)?"
_LABELS = {
    "X_API_KEY": f"{_X}(?:API|CONSUMER)_?KEY",
    "X_API_SECRET": f"{_X}(?:API|CONSUMER)_?(?:KEY_?)?SECRET(?:_KEY)?",
    "X_ACCESS_TOKEN": f"{_X}ACCESS_?TOKEN",
    "X_ACCESS_SECRET": f"{_X}ACCESS_?(?:TOKEN_?)?SECRET",
    "GEMINI_API_KEY": "(?:GOOGLE_)?GEMINI(?:_API)?(?:_KEY)?",
    "HEYGEN_API_KEY": "HEY_?GEN(?:_API)?(?:_KEY|_TOKEN)?",
    "GITHUB_TOKEN": "(?:GIT_?HUB|GH)_(?:API_|ACCESS_)?(?:TOKEN|PAT|KEY)",
}
# Only as spelled here, since "Model name" is also ordinary English.
_MODEL_NAMES = ("MODEL_URL", "MODEL_NAME", "MODEL_KEY", "MODEL_PRICE")
_UNUSED_LABEL = re.compile(f"{_X}(?:BEARER_TOKEN|CLIENT_ID|CLIENT_SECRET)")
_QUOTES = "\"'`“”„‘’«»"
_LINE_PREFIX = re.compile(r"^(?:(?:export|set|[-*•]|\d[.)])\s+|\$env:)", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"([^=:：]*)([=:：])(.*)")
_QUOTED = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}][,;]?\s*(?:#.*)?")
_BARE_VALUE = re.compile(r"[A-Za-z0-9_-]{10,}")
_ACCESS_TOKEN = re.compile(r"\b\d{1,20}-(?=[a-z0-9]{0,40}[A-Z])[A-Za-z0-9]{28,}", re.ASCII)

_OWN_SECRET = re.compile(rf"{API_TOKEN_PREFIX}[0-9a-f]{{24}}|{WEBHOOK_SECRET_PREFIX}[A-Za-z0-9+/]{{24}}")
_UNMISTAKABLE_KEY = re.compile(
    r"""
      AIza[\w-]{30} | \bAQ\.[\w-]{20}                       # Gemini
    | \b(?:sk_V2_|sk_hg_|hgu?_)(?=\w{0,30}[0-9A-Z])\w{20}   # HeyGen
    | (?<![\w/.-])sk-(?=[\w-]{0,60}(?:[A-Z]|[a-z]\d+[a-z]|\d{5}))[\w-]{20}   # OpenAI, OpenRouter and their like
    | \b(?:gsk_|xai-|hf_)(?=[a-z]{0,40}[A-Z0-9])[A-Za-z0-9]{30}  # Groq, xAI, Hugging Face
    | \b[MNOYZ][A-Za-z0-9]{57}==                            # HeyGen's older keys: a hex id and a time, in base64
    | \bgh[pousr]_[A-Za-z0-9]{30} | \bgithub_pat_\w{30}     # GitHub
    | \bA{15,25}[B-Za-z0-9%][\w%]{40}                       # X bearer token
    | \d{6}:AA[\w-]{30} | \b\d{6,12}:[\w-]{35}(?![\w-])     # Telegram bot token
    """,
    re.VERBOSE | re.ASCII,
)
_NAMED_KEY = re.compile(
    rf"""
    (?: \b(?:(?:X|GEMINI|HEYGEN)_(?:API|ACCESS)_(?:KEY|SECRET|TOKEN)|MODEL_KEY|GITHUB_TOKEN)
        [{_QUOTES}]?[ \t]{{0,9}}[=:][ \t]{{0,9}}\S
      | (?:api|consumer|access|bearer|client|bot|gemini|heygen)[ _-]?(?:key|secret|token)(?:[ _-]?(?:key|secret))?
        [{_QUOTES}]?\s{{0,9}}[=:\n]\s{{0,9}}[{_QUOTES}]?(?=[\w-]{{0,30}}\d)[\w-]{{12}} )
    """,
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
_APP_PASSWORD = r"(?=[\d-]{0,18}[a-z])[a-z0-9]{4}(?:-[a-z0-9]{4}){3}"  # Bluesky's
_ANY_APP_PASSWORD = re.compile(rf"(?<![\w-]){_APP_PASSWORD}(?![\w-])", re.ASCII)
_LONE_APP_PASSWORD = re.compile(rf"\s*[{_QUOTES}]?{_APP_PASSWORD}[{_QUOTES}]?\s*")
_NAMED_APP_PASSWORD = re.compile(rf"(?i:password)\W{{1,9}}(?:is\W{{1,9}})?{_APP_PASSWORD}")
_LETTER_BY_DIGIT = re.compile(r"[a-z]\d|\d[a-z]")
_MODEL_KEY = re.compile("sk-|gsk_|xai-|hf_")
_GITHUB_TOKEN = re.compile(r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})", re.ASCII)
_LINK_OR_TAG = re.compile(r"(?:https?://|\.[a-z]{2,6}/)\S+|[#@]\w+")
_TOKEN = re.compile(r"[A-Za-z0-9]+")
_CLIENT_SECRET = re.compile(r"(?<![\w-])[\w-]{50}(?![\w-])", re.ASCII)
_X_KEY_LENGTHS = (25, 45, 50)
_SYLLABLES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"(?=.?.?.?[aeiouy])[A-Z]?[a-z]{2,}|A[a-z]+|[EIOU][a-z]{2,}|[A-Z][aeoy]|[IO][fnrst]")


def parse_key_block(text: str, *, skip_blank: bool = False) -> dict[str, str]:
    """Return the keys found in `text`, by name. No error quotes a value."""
    if len(text) > _MAX_BLOCK_CHARACTERS:
        raise InvalidInput("That is too long to be a list of keys. Send only the NAME=value lines.")
    keys: dict[str, str] = {}
    unnamed: list[str] = []
    for name, value in _entries(text):
        if name is None:
            unnamed.append(value)
        elif not value and (skip_blank or name == "MODEL_KEY"):
            continue
        elif keys.setdefault(name, _checked(name, value)) != value:
            raise InvalidInput(f"{name} is given twice, with different values. Keep only the right one.")
    if len(unnamed) == len(_X_NAMES) and keys.keys().isdisjoint(_X_NAMES):
        if any(_ACCESS_TOKEN.fullmatch(value) for value in (*unnamed[:2], unnamed[3])):
            raise InvalidInput("Those keys are out of order. Send API key, API secret, access token, access secret.")
        keys.update(zip(_X_NAMES, unnamed, strict=True))
    return keys


def looks_like_key(text: str) -> bool:
    """Whether any part of a message seems to be a secret, and so must not be stored, posted or sent to a model."""
    text = strip_invisible(text)
    if _OWN_SECRET.search(text) or _UNMISTAKABLE_KEY.search(text) or _NAMED_KEY.search(text):
        return True
    if is_app_password(text) or _NAMED_APP_PASSWORD.search(text):
        return True
    # X's keys have no prefix to know them by, and ids in links are just as random, so links are left out.
    prose = _LINK_OR_TAG.sub(" ", text)
    if _ACCESS_TOKEN.search(prose):
        return True
    # Four short words can be hyphenated too.
    if any(_LETTER_BY_DIGIT.search(found) for found in _ANY_APP_PASSWORD.findall(prose)):
        return True
    tokens = _TOKEN.findall(prose) + _CLIENT_SECRET.findall(prose)
    return any(len(token) in _X_KEY_LENGTHS and _is_random(token) for token in tokens)


def is_app_password(text: str) -> bool:
    """Whether the whole text has the shape of a Bluesky app password."""
    return bool(_LONE_APP_PASSWORD.fullmatch(strip_invisible(text)))


def find_app_password(text: str) -> str:
    return next(iter(_ANY_APP_PASSWORD.findall(strip_invisible(text))), "")


def holds_own_secret(text: str) -> bool:
    """Whether it holds an API token or a webhook's secret, which no other service may be sent as its key."""
    return bool(_OWN_SECRET.search(strip_invisible(text)))


def is_for_another_service(key: str, *, url: str) -> bool:
    """Whether a key that is about to go to a model's server is plainly one of Google's, X's, HeyGen's or Telegram's."""
    if key.startswith(("AIza", "AQ.")):
        return urlsplit(url).hostname != "generativelanguage.googleapis.com"
    if _GITHUB_TOKEN.match(key):
        return urlsplit(url).hostname != "models.github.ai"
    return not _MODEL_KEY.match(key) and bool(_UNMISTAKABLE_KEY.match(key) or _ACCESS_TOKEN.fullmatch(key))


def github_token_in(text: str) -> str:
    found = _GITHUB_TOKEN.search(strip_invisible(text))
    return found[0] if found else ""


def is_model_key(key: str) -> bool:
    """Whether it begins as the keys of OpenAI-compatible services do."""
    return bool(_MODEL_KEY.match(key))


def _is_random(token: str) -> bool:
    """Tell generated characters from hashes, which have one case, and CamelCase, which is made of words."""
    if token in (token.lower(), token.upper()):
        return False
    pieces = _SYLLABLES.findall(token)
    in_words = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    return len(pieces) > len(token) / 5 and in_words < len(token) * 0.7


def _entries(text: str) -> Iterator[tuple[str | None, str]]:
    """Yield (name, value) for each key of ours, and (None, value) for each value that has no label."""
    stripped = (_LINE_PREFIX.sub("", line.strip()) for line in strip_invisible(text).splitlines())
    lines = (line for line in stripped if line and not line.startswith(("#", "//", "```")))
    for line in lines:
        label, separator, value = _split(line)
        if name := _name_for(label):
            if not value and separator != "=":
                value = next(lines, "")
                if _name_for(_split(value)[0]):
                    value = ""
            yield name, _unquoted(value)
        elif _UNUSED_LABEL.fullmatch(_canonical(label)):
            if not value and separator != "=":
                next(lines, "")
        elif not separator:
            words = [word.strip(_QUOTES) for word in re.split(r"[\s,;]+", line) if word]
            if all(_BARE_VALUE.fullmatch(word) for word in words):
                yield from ((None, word) for word in words)


def _split(line: str) -> tuple[str, str, str]:
    """Split a line into label, separator and value, of which the last two may be empty."""
    if match := _ASSIGNMENT.fullmatch(line):
        return match[1], match[2], match[3].strip()
    # A row copied from a table has only a gap between the label and the value.
    *label, last = line.split() or [""]
    if _BARE_VALUE.fullmatch(last) and _name_for(" ".join(label)):
        return " ".join(label), " ", last
    return line, "", ""


def _canonical(label: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", label.upper()))


def _name_for(label: str) -> str | None:
    if label.strip() == "Secret Key":  # the portal's newer name; SECRET_KEY in a .env file is Django's
        return "X_API_SECRET"
    if (bare := label.strip().strip(_QUOTES).upper()) in _MODEL_NAMES:
        return bare
    canonical = _canonical(label)
    return next((name for name, pattern in _LABELS.items() if re.fullmatch(pattern, canonical)), None)


def _unquoted(value: str) -> str:
    if match := _QUOTED.fullmatch(value):
        return match[1].strip()
    return re.split(r"(?:^|\s)#", value, maxsplit=1)[0].strip().rstrip(",;").strip(_QUOTES)


def _checked(name: str, value: str) -> str:
    if not value:
        raise InvalidInput(f"{name} has no value. Add its key, or leave the line out.")
    if name != "MODEL_PRICE" and not re.fullmatch(r"[!-~]+", value):
        raise InvalidInput(f"{name} contains a space or a character that keys never have. Copy it again.")
    return value
