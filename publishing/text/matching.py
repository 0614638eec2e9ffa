"""Following a thread's parts through a change of its words."""

import re
from collections.abc import Sequence

# The share of their words that two texts have in common, if one is taken for a version of the other.
_ALIKE = 0.3


def new_positions(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """Say where each old part is among the new ones. One that cannot be recognised follows the part before it."""
    before, after = ([set(re.findall(r"\w+|[^\w\s.,]", text.casefold())) for text in texts] for texts in (old, new))
    likeness = {
        (source, target): len(one & other) / len(one | other) if one | other else 1
        for source, one in enumerate(before)
        for target, other in enumerate(after)
    }
    found: dict[int, int] = {}
    for source, target in sorted(likeness, key=lambda pair: (-likeness[pair], abs(pair[0] - pair[1]))):
        if likeness[source, target] >= _ALIKE and source not in found and target not in found.values():
            found[source] = target
    for source in range(len(old)):
        found.setdefault(source, min(found.get(source - 1, -1) + 1, len(new) - 1))
    return [found[source] for source in range(len(old))]
