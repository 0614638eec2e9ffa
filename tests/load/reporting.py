import math
import sys


def percentile(values, share):
    return sorted(values)[math.ceil(len(values) * share) - 1]


def progress(line):
    """Rewritten in place on a terminal."""
    print(f"\r\033[K  {line}" if sys.stderr.isatty() else f"  {line}\n", end="", file=sys.stderr, flush=True)


def report(measure, figure):
    clear = "\r\033[K" if sys.stdout.isatty() else ""
    print(f"{clear}{measure:<58} {figure}", flush=True)


def require(what, offenders):
    """Ends the run if there are any."""
    if offenders := list(offenders):
        sys.exit(f"FAILED: {what}. {len(offenders)} did not, such as {offenders[:3]}")
