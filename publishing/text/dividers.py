"""A thread typed as one text, with a line of dashes between its parts."""

import re

# Phones turn `--` into a long dash, so `---` arrives as that alone or with a hyphen beside it.
_DIVIDER = re.compile(r"-{3,}|-*[–—―⸺⸻][-–—―⸺⸻]*")


def divide(text: str) -> list[str]:
    """Return the parts. A text with nothing on one side of its only divider stays as it is."""
    parts: list[list[str]] = [[]]
    for line in text.split("\n"):
        if _DIVIDER.fullmatch(line.strip()):
            parts.append([])
        else:
            parts[-1].append(line)
    worded = [words for lines in parts if (words := "\n".join(lines).strip())]
    return worded if len(worded) > 1 else [text]
