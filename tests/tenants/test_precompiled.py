import inspect
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants import gate, precompiled
from tenants.models import Notice, Tenant
from tenants.scoping import ScopeError

ROOT = Path(__file__).parents[2]
QUERIES = {
    f"{path.stem}.{name}": getattr(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), name)
    for package in ("contentbot", "publishing", "tenants", "twitter")
    for path in (ROOT / package).rglob("*.py")
    for name in re.findall(r"@precompiled\.\w+\ndef (\w+)", path.read_text())
}


@precompiled.select
def kinds_of(chat_id, notice_ids):
    return Notice.objects.for_chat(chat_id).filter(pk__in=notice_ids).order_by("pk").values_list("kind", flat=True)


@precompiled.update
def change(chat_id, notice_ids, **fields):
    return Notice.objects.for_chat(chat_id).filter(pk__in=notice_ids), fields


def arguments_for(query, numbers, *, falsy=False):
    make = {
        int: lambda: next(numbers),
        int | None: lambda: next(numbers),
        list[int]: lambda: [next(numbers), next(numbers)],
        bool: lambda: True,
        str: lambda: f"text {next(numbers)}",
        uuid.UUID: lambda: uuid.UUID(int=next(numbers)),
        date: lambda: date(2026, 1, 1) + timedelta(next(numbers)),
        datetime: lambda: timezone.now() + timedelta(next(numbers)),
    }
    if falsy:
        make |= {int: int, bool: bool, str: str, int | None: lambda: None}
    parameters = inspect.signature(query).parameters.values()
    return {each.name: make[each.annotation]() for each in parameters if each.kind != each.VAR_KEYWORD}


@contextmanager
def statements():
    sent = []

    def note(execute, sql, params, many, context):
        sent.append((sql.replace("(%s)", "%s"), [int(each) if isinstance(each, int) else each for each in params]))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(note):
        yield sent


def test_the_queries_are_found():
    assert {"leases._hold_until", "scoring._pending", "due._lines_due"} <= set(QUERIES)


@pytest.mark.parametrize("falsy", [False, True])
def test_a_later_call_sends_what_the_orm_would(database, clock, falsy):
    """Fails for a query that reads the clock itself, or that does more with an argument than pass it on."""
    numbers = count(1)
    for query in QUERIES.values():
        query(**arguments_for(query, numbers))
    clock.advance(days=40)

    for name, query in QUERIES.items():
        arguments = arguments_for(query, numbers, falsy=falsy)
        with statements() as precompiled_ones:
            query(**arguments)
        with statements() as plain_ones:
            built = query.__wrapped__(**arguments)
            built[0].update(**built[1]) if isinstance(built, tuple) else list(built)
        assert precompiled_ones == plain_ones != [], name


@pytest.fixture
def notices(database):
    """One in each of some chats, whose ids are too large for 32 bits."""
    chats = [Tenant.objects.create(chat_id=7_000_000_000 + number) for number in range(8)]
    return [Notice.objects.for_chat(chat.pk).create(kind=f"for {chat.pk}") for chat in chats]


def test_threads_that_share_a_query_each_get_their_own_chats_rows(notices):
    everyones = [notice.pk for notice in notices]

    def read(notice):
        with gate.database():
            return {kind for _ in range(20) for kind in kinds_of(notice.chat_id, everyones)}

    with ThreadPoolExecutor(len(notices)) as pool:
        assert list(pool.map(read, notices)) == [{notice.kind} for notice in notices]
    gate.close_idle()


def test_a_call_that_is_overtaken_by_another_chats_keeps_its_own_rows(notices, monkeypatch):
    first, second = notices[:2]
    ids = [first.pk, second.pk]

    def overtaken(queryset):
        monkeypatch.undo()
        assert kinds_of(second.chat_id, ids) == [second.kind]
        queryset._fetch_all()

    monkeypatch.setattr(QuerySet, "_fetch_all", overtaken)
    assert kinds_of(first.chat_id, ids) == [first.kind]


def test_a_failed_update_spoils_its_transaction(notices):
    notice = notices[0]
    with transaction.atomic():
        change(notice.chat_id, [notice.pk], kind="changed")
        with pytest.raises(IntegrityError):
            change(notice.chat_id, [notice.pk], kind=None)

    assert kinds_of(notice.chat_id, [notice.pk]) == [notice.kind]


@pytest.mark.parametrize("others", [None, 0, 3, precompiled.MAX_LIST])
def test_a_list_may_have_any_length(notices, others):
    notice = notices[0]
    ids = [] if others is None else [notice.pk, *range(-others, 0)]

    assert change(notice.chat_id, ids, kind="it’s 100%s; --") == len(ids[:1])
    assert kinds_of(notice.chat_id, ids) == ["it’s 100%s; --"] * len(ids[:1])


def test_none_and_booleans_are_not_remembered_from_an_earlier_call(notices):
    notice = notices[0]
    for fields in ({"replaces": None, "is_answer": True}, {"replaces": 1, "is_answer": False}, {"replaces": None}):
        change(notice.chat_id, [notice.pk], **fields)
        assert Notice.objects.for_chat(notice.chat_id).values(*fields).get() == fields


@pytest.mark.parametrize("chat_id", [None, "7000000000", True])
def test_scoping_still_fails_closed(notices, chat_id):
    kinds_of(notices[0].chat_id, [1])
    with pytest.raises(ScopeError):
        kinds_of(chat_id, [1])


@pytest.mark.parametrize(
    ("build", "argument", "complaint"),
    [
        (lambda slots: Tenant.objects.filter(slots=slots), {}, "take a dict"),
        (lambda name: Tenant.objects.filter(name=f"@{name}"), "ada", "into a string"),
        (lambda chat_id: Tenant.objects.filter(pk=chat_id).select_for_update(), 1, "lock rows"),
    ],
)
def test_what_cannot_be_precompiled_is_refused(database, build, argument, complaint):
    with pytest.raises(TypeError, match=complaint):
        precompiled.select(build)(argument)


def test_postgresql_keeps_the_plan_and_other_queries_stay_unlimited(notices):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite keeps plans by itself")
    for _ in range(10):
        kinds_of(notices[0].chat_id, [1])

    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE 'SELECT%tenants_notice%'")
        assert cursor.fetchone()[0]
    assert Notice.objects.for_chat(notices[0].chat_id).exclude(pk__in=range(-70_000, 0)).count() == 1
