"""Telling the user of a problem once, and again when it is over. Call these in the transaction of the change."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants.clients.errors import NeedsUser, Reason, ServiceError
from tenants.models import Problem
from tenants.outbox import notify


def problems_of(chat_id: int, kind: Problem.Kind) -> QuerySet[Problem]:
    return Problem.objects.for_chat(chat_id).filter(kind=kind)


def note(chat_id: int, kind: Problem.Kind, subject: int, **details: str) -> Problem:
    """Record that the subject has this problem, or still has it. Nobody is told yet."""
    return Problem.objects.for_chat(chat_id).update_or_create(kind=kind, subject=subject, defaults=details)[0]


def is_news(problem: Problem) -> bool:
    """Mark it as told. Only one caller gets True, and that one writes the notice."""
    untold = Problem.objects.for_chat(problem.chat_id).filter(pk=problem.pk, told_at=None)
    return not problem.told_at and bool(untold.update(told_at=timezone.now()))


def end(chat_id: int, kind: Problem.Kind, subject: int) -> None:
    problems_of(chat_id, kind).filter(subject=subject).delete()


def service_problems(chat_id: int) -> QuerySet[Problem]:
    """What is wrong with a key, a login or the budget. These are told at once, and the rest of this file is theirs."""
    return problems_of(chat_id, Problem.Kind.SERVICE)


@transaction.atomic
def report_problem(chat_id: int, reason: str, *, activity: str, message: str = "") -> None:
    """Told once, however many activities run into it and however often."""
    problems = service_problems(chat_id)
    already_told = problems.filter(reason=reason).exists()
    details = {"message": message, "told_at": timezone.now()}
    _, created = problems.get_or_create(reason=reason, activity=activity, defaults=details)
    if created and not already_told:
        notify(chat_id, "problem", reason=reason, message=message)


def report_if_lasting(chat_id: int, error: ServiceError, *, activity: str) -> None:
    if isinstance(error, NeedsUser) or error.reason == Reason.GEMINI_QUOTA:
        report_problem(chat_id, error.reason, activity=activity, message=str(error))


def clear_problems(chat_id: int, *, activity: str) -> None:
    problems = service_problems(chat_id)
    for problem in problems.filter(activity=activity):
        with transaction.atomic():
            deleted, _ = problems.filter(pk=problem.pk).delete()
            if deleted and not problems.filter(reason=problem.reason).exists():
                notify(chat_id, "problem_cleared", reason=problem.reason)


def forget_problems(chat_id: int, *, activity: str) -> None:
    """Without a word, for those that no longer matter, of any kind. The next time is then news again."""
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
