"""Stored codes, in the words that the operator reads."""

from django.db.models import Model
from django_q.models import Task

from contentbot.cron.models import Alert, CycleRun
from publishing.models import Inbox
from tenants.billing import budget
from tenants.clients.errors import Reason
from tenants.models import Notice, Problem

_PROBLEMS: dict[str, str] = {
    budget.WARNING: "Most of the budget is used",
    budget.UNPRICED: "The model’s price is not known",
    budget.REACHED: "The budget is used up",
    Reason.X_KEYS: "X refuses the keys",
    Reason.X_READ_ONLY: "The X keys cannot post",
    Reason.X_APP: "X refuses the app",
    Reason.X_CREDITS: "Out of X credits",
    Reason.X_SPEND_CAP: "At X’s spending cap",
    Reason.X_USAGE_CAP: "At X’s usage cap",
    Reason.SUSPENDED: "The X account is suspended",
    Reason.GEMINI_KEY: "Gemini refuses the key",
    Reason.GEMINI_DENIED: "Gemini denies access",
    Reason.GEMINI_CREDITS: "Out of Gemini credits",
    Reason.GEMINI_MODEL: "Gemini lacks the model",
    Reason.GEMINI_QUOTA: "Gemini’s quota is used up",
    Reason.MODEL_MISSING: "There is no model",
    Reason.MODEL_KEY: "The model refuses the key",
    Reason.MODEL_CREDITS: "Out of model credits",
    Reason.MODEL_SETUP: "The model is set up wrongly",
    Reason.MODEL_DOWN: "The model does not answer",
    Reason.GITHUB_KEY: "GitHub refuses the token",
    Reason.GITHUB_ACCESS: "A repository cannot be read",
    Reason.HEYGEN_KEY: "HeyGen refuses the key",
    Reason.HEYGEN_ACCESS: "HeyGen denies access",
    Reason.HEYGEN_CREDITS: "Out of HeyGen credits",
}
_ALERTS: dict[str, tuple[str, str]] = {
    Alert.Kind.STOPPED: ("Cycles have stopped", "Nothing is being read. Run “contentbot doctor”, and read the log."),
    Alert.Kind.OVERRUN: ("Cycles are overrunning", "Some users were not reached in time. Look for a slow step."),
}


def plain(code: str) -> str:
    return code.replace("_", " ").capitalize().replace("Heygen", "HeyGen")


def problem(kind: str, reason: str) -> str:
    if kind == Problem.Kind.STALL:
        return f"{plain(reason)} stalled"
    if kind != Problem.Kind.SERVICE:
        return str(Problem.Kind(kind).label)
    if reason.startswith("account_"):
        return "An account refuses its login"
    return _PROBLEMS.get(reason) or plain(reason)


def advice(alert: Alert) -> str:
    return _ALERTS[alert.kind][1]


def errors(run: CycleRun) -> str:
    return " ".join(f"{plain(step['name'])}: {step['error']}" for step in run.steps if step["error"])


def name(row: Model) -> str:
    match row:
        case Problem():
            return problem(row.kind, row.reason)
        case Inbox():
            return f"Mentions of {row.connection}"
        case Alert():
            return _ALERTS[row.kind][0]
        case Notice():
            return f"“{plain(row.kind)}” message"
        case Task():
            return f"Task {row.name}"
    return str(row)
