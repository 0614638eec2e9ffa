"""A spreadsheet sent to the bot: previewed, scheduled, and perhaps undone."""

import io
from collections.abc import Iterable
from textwrap import wrap
from typing import Any

from django.db import transaction

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.client import telegram
from contentbot.bot.handlers.setup import keys
from contentbot.bot.handlers.sources import subscriptions
from contentbot.bot.inbox.incoming import File
from contentbot.bot.models import ImportPreview
from publishing.imports.importing import Plan, carry_out, name_rows, plan_import, rows_by_reason
from publishing.imports.sheets.table import MAX_BYTES, UnclearColumns
from publishing.imports.undoing import Receipt, undo_import
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.keys.keytext import looks_like_key
from tenants.models import Role
from tenants.parsing.decoding import decode_text
from twitter.sources.feeds.opml import is_opml

SHOWN_ROWS = 5
SHOWN_PROBLEMS = 100
_SHOWN_MISSING = 10
_SHOWN_REASONS = 30
_SHOWN_COLUMNS = 200
MAX_KEY_FILE_BYTES = 20_000


def receive(chat: Chat, file: File, message_id: int | None) -> None:
    if file.size > MAX_BYTES:
        raise InvalidInput(f"That file is {file.size / 2**20:.1f} MB; a spreadsheet can be {MAX_BYTES // 2**20} MB.")
    chat.later(preview, file_id=file.id, message_id=message_id, day_first=None)


@routes.job("preview")
def preview(chat: Chat, context: Context, *, file_id: str, message_id: int, day_first: bool | None) -> None:
    data = _download(file_id)
    if chat.is_private:
        # It may be the member's own spreadsheet, which their team must not get.
        if not (text := _keys_in(data)):
            raise InvalidInput("That file has no key in it. If it is for your own accounts, /cancel and send it again.")
        chat.erase(message_id)
        keys.receive(chat, text)
        return
    if is_opml(data):
        chat.actor.require(Role.APPROVER)
        subscriptions.watch_opml(chat, context, data)
        return
    shown = ImportPreview(chat_id=chat.id, file_id=file_id, day_first=day_first)
    try:
        _show(chat, shown, data)
    except InvalidInput:
        if not (text := _keys_in(data)):
            raise
        chat.erase(message_id)
        keys.receive(chat, text)


@routes.button("import_order")
def choose_date_order(chat: Chat, preview_id: int, day_first: bool) -> None:
    _revise(chat, preview_id, day_first=day_first)


@routes.button("import_pick")
def start_picking(chat: Chat, preview_id: int) -> None:
    _revise(chat, preview_id, picks=[])


@routes.button("import_column")
def pick_column(chat: Chat, preview_id: int, number: int) -> None:
    """Columns count from 1, and 0 says that there is none."""
    _revise(chat, preview_id, picks=[*(_find(chat, preview_id).picks or []), number - 1 if number else None][:3])


@routes.button("import_again")
def start_again(chat: Chat, preview_id: int) -> None:
    _revise(chat, preview_id)


@routes.button("import_beside")
def keep_both(chat: Chat, preview_id: int) -> None:
    _revise(chat, preview_id, replaces=False)


@routes.job("preview_again")
def preview_again(chat: Chat, context: Context, *, preview_id: int, changes: dict[str, Any]) -> None:
    shown = _find(chat, preview_id)
    _show(chat, shown.revised(**changes), _download(shown.file_id))


@routes.button("import_rows")
def start_importing(chat: Chat, preview_id: int, withdraws_removed: bool = False) -> None:
    chat.later(import_rows, preview_id=_find(chat, preview_id).pk, withdraws_removed=withdraws_removed)


@routes.job("import_rows")
def import_rows(chat: Chat, context: Context, *, preview_id: int, withdraws_removed: bool = False) -> None:
    shown = _find(chat, preview_id)
    if shown.receipt is None:
        data = _download(shown.file_id)
        plan = _plan(chat, shown, data)
        if plan.fingerprint != shown.fingerprint:
            _show(chat, shown.revised(), data, has_changed=True)
            return
        with transaction.atomic():
            shown.receipt = carry_out(chat.user, plan, withdraws_removed=withdraws_removed)
            shown.scheduled = len(plan.new)
            shown.save()
    chat.show("imported", preview_id=preview_id, count=shown.scheduled, **_counts(shown.receipt, shown.scheduled))


@routes.button("import_undo")
def start_undoing(chat: Chat, preview_id: int) -> None:
    chat.later(undo_rows, preview_id=_find(chat, preview_id).pk)


@routes.job("undo_rows")
def undo_rows(chat: Chat, context: Context, *, preview_id: int) -> None:
    shown = _find(chat, preview_id)
    previews = ImportPreview.objects.for_chat(chat.id)
    later = list(previews.filter(pk__gt=shown.pk, receipt__isnull=False).order_by("pk"))
    undone = undo_import(chat.user, shown.receipt or [], later=[each.receipt for each in later])
    shown.receipt = None
    with transaction.atomic():
        for each in (shown, *(later if undone.corrected else ())):
            each.save()
    counts: dict[str, Any] = vars(undone) | {"restored": len(undone.restored)}
    chat.show("import_undone", preview_id=preview_id, **counts)


@routes.button("dates")
@routes.button("import")
def say_closed(chat: Chat, message_id: int, day_first: bool = False) -> None:
    """The buttons of release 1's previews, which are all closed."""
    chat.say("preview_closed")


def _find(chat: Chat, preview_id: int) -> ImportPreview:
    return ImportPreview.objects.for_chat(chat.id).get(pk=preview_id)


def _revise(chat: Chat, preview_id: int, **changes: Any) -> None:
    chat.later(preview_again, preview_id=_find(chat, preview_id).pk, changes=changes)


def _plan(chat: Chat, shown: ImportPreview, data: bytes) -> Plan:
    return plan_import(chat.user, data, day_first=shown.day_first, picks=shown.picks, replace=shown.replaces)


def _show(chat: Chat, shown: ImportPreview, data: bytes, *, has_changed: bool = False) -> None:
    try:
        plan = _plan(chat, shown, data)
    except UnclearColumns as question:
        if _keys_in(data):
            raise
        shown.save()
        choices = [
            [each.column + 1, each.name, "…" if looks_like_key(each.sample) else each.sample]
            for each in question.choices
        ]
        chat.show(
            "import_columns", preview_id=shown.pk, why=str(question), step=len(shown.picks or []), choices=choices
        )
        return
    shown.fingerprint = plan.fingerprint
    shown.save()
    corrects = [(number, each) for number, drafts in plan.corrects.items() for each in drafts]
    chat.show(
        "import_preview",
        preview_id=shown.pk,
        has_changed=has_changed,
        count=len(plan.new),
        already_imported=plan.already_imported,
        repeats=len(plan.repeats),
        price=float(plan.price),
        rows=[{"text": row.text[:200], "at": row.at.isoformat()} for row in plan.new[:SHOWN_ROWS] if row.at],
        problems=plan.problems[:SHOWN_PROBLEMS],
        problem_count=len(plan.problems),
        is_ambiguous=plan.needs_date_order,
        remarks=_grouped((row.number, row.notice) for row in plan.new if row.notice),
        slotted=_grouped((number, "") for number in plan.slotted),
        repeats_in_file=_grouped((number, "") for number in plan.repeats_in_file),
        draft_count=len(plan.drafts),
        drafts=_grouped((row.number, row.unready) for row in plan.drafts),
        left_out=_grouped(plan.left_out.items()),
        unused_columns=wrap(", ".join(plan.unused_columns[:_SHOWN_COLUMNS]), 2000),
        unused_sheets=", ".join(plan.unused_sheets),
        replaces_earlier=plan.replaces,
        corrects=[[number, each.text[:100], each.at and each.at.isoformat()] for number, each in corrects[:SHOWN_ROWS]],
        corrected=_grouped((number, "") for number in plan.corrects.keys() - {each.number for each in plan.amendments}),
        corrected_count=len(corrects),
        amendments=[
            [each.number, each.text[:200], each.at and each.at.isoformat(), each.remark]
            for each in plan.amendments[:SHOWN_PROBLEMS]
        ],
        amended_count=len(plan.amendments),
        withdrawn=_grouped((number, "") for number in plan.withdrawn),
        withdrawn_count=sum(map(len, plan.withdrawn.values())),
        missing=[
            [each.text[:100], each.at and each.at.isoformat(), only_on, is_removed]
            for each, only_on, is_removed in plan.missing[:_SHOWN_MISSING]
        ],
        removed_count=len(plan.removed),
        missing_count=len(plan.missing),
    )


def _counts(receipt: Receipt, scheduled: int) -> dict[str, Any]:
    made = [step for step in receipt if "id" in step and "was" not in step]
    return {
        "drafts": len(made) - scheduled,
        "replaced": sum(len(step.get("replaced", ())) for step in made),
        "amended": sum("was" in step for step in receipt),
        "withdrawn": sum(len(step["replaced"]) for step in receipt if "id" not in step),
    }


def _grouped(reasons: Iterable[tuple[int, str]]) -> list[dict[str, Any]]:
    """Name every row beside its reason, in pieces that fit a message. Past so many reasons, the rest share "…"."""
    groups = list(rows_by_reason(reasons).items())
    if rest := [number for _, numbers in groups[_SHOWN_REASONS:] for number in numbers]:
        groups[_SHOWN_REASONS:] = [("…", rest)]
    return [
        {"rows": f"Row{'s' * (len(numbers) > 1)} {piece}", "reason": reason}
        for reason, numbers in groups
        for piece in wrap(name_rows(numbers), 2000, break_on_hyphens=False)
    ]


def _download(file_id: str) -> bytes:
    file = io.BytesIO()
    telegram().download(file_id, file)
    return file.getvalue()


def _keys_in(data: bytes) -> str:
    """People also send their .env file."""
    try:
        text = decode_text(data) if len(data) <= MAX_KEY_FILE_BYTES else ""
    except InvalidInput:
        return ""
    return text if looks_like_key(text) else ""
