"""What people and other schedulers call their columns."""

import re

from tenants.parsing.decoding import strip_invisible

_MAX_NAME_LENGTH = 150
_MAX_COLUMNS = 256  # in which names are looked for
_HINT = re.compile(r"\s[-–—]\s.*|[:\n].*", re.DOTALL)
# Each role's names, best first, in lower case and without gaps.
_SCHEDULED = "(?:scheduled?|publish(?:ing|ed)?|publication|post(?:ing)?|tweet|send|due|local)"
_ROLES = {
    "text": (
        "(?:post|tweet|draft)?text",
        "(?:post|tweet)?(?:content|body|copy|message|caption)",
        "tweets?|posts?|drafts?",
        "(?:full|final|main|x|twitter|social)(?:text|content|copy|message|caption|post)",
    ),
    "date": (f"{_SCHEDULED}?date", "day"),
    "time": (f"{_SCHEDULED}?time(?:ofday)?", "hour"),
    "both": (
        f"{_SCHEDULED}?(?:date(?:and)?time|timestamp|when|at(?:specifictime)?)|{_SCHEDULED}(?:for|on)|scheduled?",
    ),
    "zone": ("(?:time)?zone|tz",),
    "link": ("(?:post|article|cta)?(?:links?|urls?|linkurl)",),
    "network": ("(?:social)?(?:media)?(?:platform|network|channel)s?|socialmedia",),
    "account": ("(?:social)?(?:account|profile|handle|username)s?(?:name)?",),
    "status": ("(?:post|approval|review)?(?:status|state)|stage",),
    "approved": ("(?:is)?(?:approved|ready)|approval",),
    "draft": ("(?:is|saveas)?draft",),
}


def plain_name(cell: str) -> str:
    if len(cell) > _MAX_NAME_LENGTH:
        return ""
    return re.sub(r"\(.*\)|\[.*\]|(?:utc|gmt)\s*$|[\W_]", "", strip_invisible(cell).lower())


def columns_by_role(cells: list[str]) -> dict[str, list[int]]:
    """Find the columns that bear each role's best name. A hint may follow it, as in "Date - any format"."""
    whole = {column: name for column, cell in enumerate(cells[:_MAX_COLUMNS]) if (name := plain_name(cell))}
    unhinted = {column: plain_name(_HINT.sub("", cells[column])) for column in whole}
    return {role: _matching(whole, names) or _matching(unhinted, names) for role, names in _ROLES.items()}


def is_header(cells: list[str]) -> bool:
    roles = columns_by_role(cells)
    return bool(roles["text"] and (roles["date"] or roles["time"] or roles["both"]))


def _matching(names: dict[int, str], patterns: tuple[str, ...]) -> list[int]:
    for pattern in patterns:
        if found := [column for column, name in names.items() if re.fullmatch(pattern, name)]:
            return found
    return []
