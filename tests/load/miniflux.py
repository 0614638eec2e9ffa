"""Miniflux, a feed reader, as a baseline. `tests/real/install miniflux` fetches it."""

import subprocess
import time
from contextlib import contextmanager

import psycopg

from tests.postgres import Postgres
from tests.real.programs import installed

# Its defaults would refresh a hundred feeds, sixteen at a time.
TUNING = {"BATCH_SIZE": "100000", "WORKER_POOL_SIZE": "96"}


@contextmanager
def subscribed(subscriptions):
    """Yields a Miniflux that has read each user's feeds once, or None if it is not installed."""
    if not (folder := installed("miniflux")):
        yield None
        return
    with Postgres(fsync=True) as postgres, psycopg.connect(postgres.url, autocommit=True) as database:
        miniflux = Miniflux(folder / "usr/bin/miniflux", postgres.url, database)
        miniflux.run("-migrate")
        for number, feeds in enumerate(subscriptions):
            miniflux.add_user(f"user{number}", feeds)
        miniflux.refresh()
        database.execute("VACUUM ANALYZE")
        yield miniflux


class Miniflux:
    def __init__(self, program, url, database):
        self._program, self._database = program, database
        self._environment = {"DATABASE_URL": f"{url}?sslmode=disable", **TUNING}

    def run(self, option):
        return subprocess.run([self._program, option], env=self._environment, capture_output=True, check=True)

    def add_user(self, name, feeds):
        user = self._value("INSERT INTO users (username, password) VALUES (%s, '') RETURNING id", name)
        category = self._value("INSERT INTO categories (user_id, title) VALUES (%s, 'All') RETURNING id", user)
        self._database.execute("INSERT INTO integrations (user_id) VALUES (%s)", [user])
        self._database.cursor().executemany(
            "INSERT INTO feeds (user_id, category_id, title, feed_url, site_url) VALUES (%s, %s, %s, %s, %s)",
            [(user, category, feed.title, feed.url, feed.site) for feed in feeds],
        )

    def refresh(self):
        """Returns the seconds that it took to refresh every feed."""
        self._database.execute("UPDATE feeds SET next_check_at = now() - interval '1 minute'")
        started = time.monotonic()
        self.run("-refresh-feeds")
        return time.monotonic() - started

    def count_entries(self):
        return self._value("SELECT count(*) FROM entries")

    def _value(self, query, *values):
        return self._database.execute(query, values).fetchone()[0]
