"""This checkout's CPU beside another's. They take turns, because a shared host's speed drifts."""

import re
import subprocess
from pathlib import Path
from statistics import median

from tests.load.reporting import report, require

HERE = Path(__file__).parents[2]
# Each checkout has its own, because their dependencies differ.
PYTHON = ".venv/bin/python"


def compare(other, *, users, rounds, sqlite):
    arguments = ["--users", str(users), *(["--sqlite"] if sqlite else [])]
    # Both must do the same work, and release 1 knows no network but X.
    ours_only = [] if (other / "publishing/networks").exists() else ["--x-only"]
    ratios = []
    for number in range(1, rounds + 1):
        theirs, ours = _cpu_per_user(other.resolve(), arguments), _cpu_per_user(HERE, arguments + ours_only)
        ratios.append(ours / theirs)
        report(f"Round {number}: CPU per user here, and in {other.name}", f"{ours:.1f} ms, {theirs:.1f} ms")
    spread = f"median of {rounds}; {min(ratios):.2f} to {max(ratios):.2f}"
    report(f"CPU per user against {other.name}, {users:,} users", f"{median(ratios):.2f} times ({spread})")


def _cpu_per_user(checkout, arguments):
    ran = subprocess.run(
        [checkout / PYTHON, "-m", "tests.load", "bench", *arguments],
        cwd=checkout,
        stdout=subprocess.PIPE,
        text=True,
    )
    print(ran.stdout, end="")
    require("each checkout's benchmark succeeds", [checkout] if ran.returncode else [])
    return float(re.search(r"CPU per user +product ([\d.]+) ms", ran.stdout)[1])
