"""A migrated SQLite database, kept between runs: migrating takes longer than a hundred tests."""

import fcntl
import hashlib
import shutil
from pathlib import Path

import django
import django_q
from django.db import connection
from django_q.models import Schedule

from contentbot.cron import schedule

ROOT = Path(__file__).parents[1]


def copy_or_migrate(folder, migrate):
    """Only the first worker to find a migration changed calls `migrate`."""
    kept = folder / f"{_fingerprint()}.sqlite3"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if kept.exists():
            connection.close()
            connection.settings_dict["NAME"] = shutil.copy(kept, connection.settings_dict["TEST"]["NAME"])
            Schedule.objects.all().delete()
            schedule.install()
            return
        migrate()
        for outdated in folder.glob("*.sqlite3"):
            outdated.unlink()
        unfinished = folder / "unfinished.sqlite3"
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(unfinished)])
        unfinished.rename(kept)


def _fingerprint():
    digest = hashlib.sha256(f"{django.VERSION} {django_q.VERSION}".encode())
    for path in sorted([*ROOT.glob("*/migrations/*.py"), *ROOT.glob("*/*/migrations/*.py")]):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()
