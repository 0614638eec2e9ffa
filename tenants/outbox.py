"""Telling the user, by writing rows. Call these in the transaction that makes the change."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from tenants.clients.errors import NeedsUser, Reason, ServiceError
from tenants.models import Notice, Problem


def notify(chat_id: int, kind: str, /, **data: object) -> Notice:
    return Notice.objects.for_chat(chat_id).create(kind=kind, data=data)


@transaction.atomic
def report_problem(chat_id: int, reason: str, *, activity: str, message: str = "") -> None:
    """Told once, however many activities run into it and however often."""
    problems = Problem.objects.for_chat(chat_id)
    already_told = problems.filter(reason=reason).exists()
    _, created = problems.get_or_create(reason=reason, activity=activity, defaults={"message": message})
    if created and not already_told:
        notify(chat_id, "problem", reason=reason, message=message)


def report_if_lasting(chat_id: int, error: ServiceError, *, activity: str) -> None:
    if isinstance(error, NeedsUser) or error.reason == Reason.GEMINI_QUOTA:
        report_problem(chat_id, error.reason, activity=activity, message=str(error))


def open_problems(chat_id: int) -> list[Problem]:
    return list(Problem.objects.for_chat(chat_id))


def clear_problems(chat_id: int, *, activity: str) -> None:
    for problem in open_problems(chat_id):
        if problem.activity != activity:
            continue
        problems = Problem.objects.for_chat(chat_id)
        with transaction.atomic():
            deleted, _ = problems.filter(pk=problem.pk).delete()
            if deleted and not problems.filter(reason=problem.reason).exists():
                notify(chat_id, "problem_cleared", reason=problem.reason)


def forget_problems(chat_id: int, *, activity: str) -> None:
    """Without a word, for those that no longer matter. The next time is then news again."""
    Problem.objects.for_chat(chat_id).filter(activity=activity).delete()


@contextmanager
def watching_for_problems(chat_id: int, *, activity: str) -> Iterator[None]:
    """Around calls to a service: a lasting failure is reported, and success clears it."""
    try:
        yield
    except ServiceError as error:
        report_if_lasting(chat_id, error, activity=activity)
        raise
    clear_problems(chat_id, activity=activity)
