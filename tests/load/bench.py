"""`make bench`. docs/performance.md has the method."""

import argparse
from functools import partial
from pathlib import Path

from tests.load import api, comparing, fairness, feeds, growth, keyless, measures, ranking, web
from tests.load.cycle import measure_cycle
from tests.load.reporting import report

USERS = 2000
# Whether each post goes to all three networks.
BURSTS = {"burst": False, "cross-burst": True}
OTHERS = {
    "ranking": ranking.measure_ranking,
    "plain": measures.measure_against_plain,
    "flood": fairness.measure_flood,
    "slow-jobs": fairness.measure_slow_jobs,
    "api": api.measure_api,
    "web": web.measure_web,
    "growth": growth.measure_growth,
    "preview": measures.measure_preview,
    "idle": measures.measure_idle,
    "polling": measures.measure_polling,
    "one-user": measures.measure_one_user,
    "coordinator": measures.measure_coordinator,
}


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Times the real product against the sandbox.")
    parser.add_argument(
        "--measure", nargs="+", choices=["cycle", "feeds", "keyless", *BURSTS, *OTHERS], default=["cycle"]
    )
    usual = f"{USERS}; {feeds.USERS} for feeds; {keyless.USERS} for keyless; {measures.BURST_USERS} for a burst"
    parser.add_argument("--users", nargs="+", type=int, help=f"one size or several ({usual})")
    parser.add_argument("--sqlite", action="store_true", help="in place of a throwaway PostgreSQL")
    parser.add_argument("--x-only", action="store_true", help="in a cycle, nobody has a Bluesky or Mastodon account")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="compare a cycle's CPU with another checkout's")
    parser.add_argument("--rounds", type=int, default=3, help="how many turns each has, with --beside (3)")
    options = parser.parse_args()
    if options.users and min(options.users) < 10:
        parser.error("--users must be at least 10")

    if options.beside:
        is_ready = all((options.beside / path).exists() for path in ("tests/load/bench.py", comparing.PYTHON))
        if not is_ready or options.rounds < 1:
            parser.error("--beside takes a checkout where `make setup` has run, and --rounds at least 1")
        for users in options.users or [USERS]:
            comparing.compare(options.beside, users=users, rounds=options.rounds, sqlite=options.sqlite)
        return
    if "cycle" in options.measure:
        cycle = partial(measure_cycle, sqlite=options.sqlite, x_only=options.x_only)
        per_user = [cycle(users) for users in options.users or [USERS]]
        if len(per_user) > 1:
            sizes = f"{options.users[0]:,} to {options.users[-1]:,}"
            report(f"Time per user, from {sizes} users", f"{per_user[-1] / per_user[0] - 1:+.0%}")
    if "feeds" in options.measure:
        for users in options.users or [feeds.USERS]:
            feeds.measure_feeds(users, sqlite=options.sqlite)
    if "keyless" in options.measure:
        for users in options.users or [keyless.USERS]:
            keyless.measure_keyless(users, sqlite=options.sqlite)
    for name, everywhere in BURSTS.items():
        if name in options.measure:
            for users in options.users or [measures.BURST_USERS]:
                measures.measure_burst(sqlite=options.sqlite, users=users, everywhere=everywhere)
    for name, measure in OTHERS.items():
        if name in options.measure:
            measure(sqlite=options.sqlite)
