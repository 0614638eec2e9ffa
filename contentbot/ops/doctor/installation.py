"""What all users depend on."""

import uuid
from collections.abc import Iterator

import httpx
from django.conf import settings
from django.core import checks
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error, connection

from contentbot.bot.client import telegram
from contentbot.ops import health, keys, schema
from contentbot.ops.doctor.findings import Finding, ask_service, failed, note, ok
from contentbot.ops.files import STORAGE_ERRORS
from publishing.media import ffmpeg
from tenants.keys.credentials import can_sign_in, sign_in
from tenants.keys.encryption import current_key_ids

PROBE = b"Written and deleted by `doctor`."
PROBE_ERRORS: tuple[type[Exception], ...] = (*STORAGE_ERRORS, httpx.HTTPError)


def check_settings() -> Iterator[Finding]:
    problems = checks.run_checks(include_deployment_checks=settings.PUBLIC_URL.startswith("https://"))
    problems = [problem for problem in problems if not problem.is_silenced()]
    for problem in problems:
        if problem.is_serious():
            yield failed("Settings", problem.msg, fix=problem.hint or f"Look up Django's check {problem.id}.")
        else:
            yield note("Settings", problem.msg)
    if not problems:
        yield ok("Settings", f"The home is {settings.HOME}.")
    if not ffmpeg.is_installed():
        yield note("ffmpeg", "Not installed, so a video that X would not take is refused rather than converted.")


def check_database() -> Finding:
    try:
        is_migrated = schema.is_migrated()
    except Error as error:
        return failed("Database", schema.first_line(error), fix="Start the database, or correct DATABASE_URL.")
    if not is_migrated:
        return failed("Database", "It is new, or older than this release.", fix="Run `migrate`, or `serve`.")
    if unknown := schema.unknown_migrations(schema.applied_migrations()):
        fix = "Install that release again, or restore a backup made with this one."
        return failed("Database", f"It has {unknown[0]}, from a later release.", fix=fix)
    return ok("Database", f"{connection.display_name}, with every migration applied.")


def check_encryption() -> Finding:
    rows, key_ids = keys.rows_by_key(), current_key_ids()
    if lost := sorted(set(rows) - set(key_ids)):
        text = f"{sum(rows[key_id] for key_id in lost)} rows need a key (id {lost[0]}) that is not in ENCRYPTION_KEYS."
        fix = "Put that key back. If it is lost for good, run `rotate_keys --discard-unreadable`."
        return failed("Encryption", text, fix=fix)
    if behind := rows.total() - rows[key_ids[0]]:
        return note("Encryption", f"{behind} rows still need an older key. `rotate_keys` moves them to the newest.")
    return ok("Encryption", f"All {rows.total()} encrypted rows use the newest key (id {key_ids[0]}).")


def check_workers() -> Iterator[Finding]:
    for part in health.check():
        subject = f"Worker {part.name}"
        if part.is_fresh:
            yield ok(subject, "Running.")
        else:
            text = f"Last seen at {part.last_beat:%Y-%m-%d %H:%M:%S} UTC." if part.last_beat else "Not running."
            yield failed(subject, text, fix="Start `serve`. If it is running, its log says what stops this part.")


def check_storage() -> Finding:
    is_bucket = "OPTIONS" in settings.STORAGES["default"]
    try:
        name = default_storage.save(f"doctor-{uuid.uuid4().hex}", ContentFile(PROBE))
        try:
            with default_storage.open(name) as file:
                file.read()
            is_public = is_bucket and _opens_unsigned(default_storage.url(name))
        finally:
            default_storage.delete(name)
    except PROBE_ERRORS as error:
        fix = "Correct the S3_ settings." if is_bucket else f"Make {settings.MEDIA_ROOT} writable, with room to spare."
        return failed("Media", schema.first_line(error), fix=fix)
    if is_public:
        return failed("Media", "Anyone can read files in the bucket.", fix="Turn off public access to the bucket.")
    return ok("Media", "Files can be stored, read and deleted.")


def check_bot() -> Iterator[Finding]:
    fix = "Set TELEGRAM_BOT_TOKEN in the environment or in .env."
    yield ask_service("Bot token", _bot_name, address="TELEGRAM_API_URL", fix=fix)
    if can_sign_in():
        fix = "Copy X_APP_KEY and X_APP_SECRET again from X's developer console."
        yield ask_service("Operator's X app", _start_sign_in, address="X_API_URL", fix=fix)


def _opens_unsigned(signed_url: str) -> bool:
    return httpx.get(signed_url.partition("?")[0], timeout=settings.HTTP_TIMEOUT_SECONDS).content == PROBE


def _bot_name() -> str:
    return f"It belongs to @{telegram().call('getMe')['username']}."


def _start_sign_in() -> str:
    sign_in().begin()
    return "X accepts its keys."
