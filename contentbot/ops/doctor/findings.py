from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from tenants.clients.errors import ServiceError, TryLater
from tenants.keys.encryption import CannotDecrypt


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    subject: str
    text: str
    fix: str = ""


def ok(subject: str, text: str) -> Finding:
    return Finding(Verdict.OK, subject, text)


def note(subject: str, text: str) -> Finding:
    return Finding(Verdict.NOTE, subject, text)


def failed(subject: str, text: str, *, fix: str) -> Finding:
    return Finding(Verdict.FAILED, subject, text, fix)


def ask_service(subject: str, call: Callable[[], str], *, address: str, fix: str) -> Finding:
    """`call` returns what it found. `address` names the setting that says where the service is."""
    try:
        return ok(subject, call())
    except TryLater as error:
        return failed(subject, str(error), fix=f"Try again later. If it lasts, check the network and {address}.")
    except (ServiceError, CannotDecrypt) as error:
        return failed(subject, str(error), fix=fix)
