"""What has changed in a draft since an approver last decided on it."""

import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from publishing.drafts.selection import Selection
from publishing.reviews.records import review_of, snapshot_of

_CONTEXT_WORDS = 4
# Comparing is quadratic, so a longer text is only said to differ.
_MOST_WORDS_COMPARED = 1500
_MOST_CHARACTERS_SHOWN = 1200
_WORD = re.compile(r"\S+\s*")


class Stretch(NamedTuple):
    kind: str  # kept, cut or added
    words: str


class Change(NamedTuple):
    """`what` is added or dropped, of an account, or else words, files or options."""

    what: str
    stretches: tuple[Stretch, ...]
    accounts: list[str]


def changes_since_review(selection: Selection) -> list[Change]:
    """Accounts with the same change are listed together."""
    review = review_of(selection.draft)
    if review is None or not review.seen or not selection.waiting:
        return []
    now = snapshot_of(selection.variants(selection.waiting))
    chosen = {str(selection.account_of(each).pk) for each in selection.rows if each.is_chosen}
    found: dict[tuple[str, tuple[Stretch, ...]], list[str]] = {}
    for key, gets in now.items():
        for change in _differences(review.seen.get(key), gets):
            found.setdefault(change, []).append(gets["account"])
    if dropped := [got["account"] for key, got in review.seen.items() if key not in chosen]:
        found["dropped", ()] = dropped
    return [Change(*change, accounts) for change, accounts in found.items()]


def _differences(got: dict[str, Any] | None, gets: dict[str, Any]) -> list[tuple[str, tuple[Stretch, ...]]]:
    if got is None:
        return [("added", ())]
    found: list[tuple[str, tuple[Stretch, ...]]] = []
    if got["texts"] != gets["texts"]:
        found.append(("words", _compare(" ¶ ".join(got["texts"]), " ¶ ".join(gets["texts"]))))
    if any(got["files"] + gets["files"]) and got["files"] != gets["files"]:
        found.append(("files", ()))
    return [*found, ("options", ())] if got["options"] != gets["options"] else found


def _compare(old: str, new: str) -> tuple[Stretch, ...]:
    before, after = _WORD.findall(f"{old} "), _WORD.findall(f"{new} ")
    if max(len(before), len(after)) > _MOST_WORDS_COMPARED:
        return ()
    stretches = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        gone = before[start:end]
        if tag != "equal":
            stretches += [Stretch("cut", "".join(gone)), Stretch("added", "".join(after[new_start:new_end]))]
        elif len(gone) > 2 * _CONTEXT_WORDS + 1:
            stretches.append(Stretch("kept", "".join([*gone[:_CONTEXT_WORDS], "… ", *gone[-_CONTEXT_WORDS:]])))
        else:
            stretches.append(Stretch("kept", "".join(gone)))
    is_short = sum(len(each.words) for each in stretches) <= _MOST_CHARACTERS_SHOWN
    return tuple(each for each in stretches if each.words) if is_short else ()
