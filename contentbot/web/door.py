"""What every request passes: the headers, the session, the actor, and the wording of a refusal."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from urllib.parse import urlsplit

from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.clickjacking import xframe_options_exempt

from contentbot.web import address, sessions
from contentbot.web.models import WebSession
from publishing.drafts.selection import Stale
from tenants.actors import Actor, acting_as
from tenants.clients.errors import ServiceError
from tenants.errors import Forbidden, InvalidInput
from tenants.keys.encryption import CannotDecrypt
from tenants.models import Tenant

COOKIE = "contentbot_app"
ASK_FOR_A_LINK = "Send /app to the bot for a new link."
EXPECTED = (InvalidInput, ServiceError, CannotDecrypt, ObjectDoesNotExist, Http404)
_POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors {}"

View = Callable[..., HttpResponseBase]


class Visit(HttpRequest):
    """A request from someone who is signed in. `page` fills these in."""

    web_session: WebSession
    tenant: Tenant
    chat_id: int
    actor: Actor


def public(view: View) -> View:
    @wraps(view)
    @xframe_options_exempt
    def with_headers(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response = view(request, **arguments)
        # Telegram Web shows a Mini App in a frame.
        framers = "https://web.telegram.org" if address.is_public() else "'none'"
        response.setdefault("Content-Security-Policy", _POLICY.format(framers))
        response.setdefault("Cache-Control", "no-store")
        return response

    return with_headers


def page(view: View) -> View:
    @public
    @wraps(view)
    def signed_in(plain: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if (found := sessions.find_session(plain.COOKIES.get(COOKIE, ""))) is None:
            return message(plain, 403, "Sign in", f"You are signed out. {ASK_FOR_A_LINK}")
        request = cast(Visit, plain)
        request.web_session, request.actor = found
        request.tenant, request.chat_id = request.web_session.chat, request.web_session.chat_id
        if request.POST.get("chat", "") not in ("", str(request.chat_id)):
            return message(request, 403, "Not done", "You have switched teams since that page was opened.")
        with acting_as(request.actor), timezone.override(request.tenant.zone):
            try:
                return view(request, **arguments)
            except EXPECTED as error:
                return _refuse(request, error)

    return signed_in


def explain(error: Exception) -> str:
    if isinstance(error, ObjectDoesNotExist | Http404):
        return "That is not here. It may have been deleted."
    return f"{error} Nothing was done. Look at it again." if isinstance(error, Stale) else str(error)


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def go(request: Visit, url: str, text: str = "", **note: object) -> HttpResponse:
    """Lead to a page, which says `text` once. The note may have `is_error`, or an `undo` form."""
    if text:
        request.web_session.change(note={"text": text, **note})
    return HttpResponse(status=204, headers={"HX-Redirect": url}) if is_htmx(request) else redirect(url)


def undo(action: str, **fields: object) -> dict[str, object]:
    """Describe a form for a note. A list stands for a field that is repeated."""
    lists = {name: value if isinstance(value, list) else [value] for name, value in fields.items()}
    return {"action": action, "fields": [(name, each) for name, values in lists.items() for each in values]}


def came_from(request: HttpRequest) -> str:
    """The app's page that the request was made on."""
    home, (_, _, path, query, _) = reverse("web:read"), urlsplit(request.headers.get("Referer", ""))
    return f"{path}?{query}".removesuffix("?") if path.startswith(home) else home


def whole_number(text: str | None) -> int:
    """For a field that our own page filled in."""
    if not (text and text.removeprefix("-").isdecimal() and len(text) <= 18):
        raise InvalidInput("That request was not complete. Open the page again.")
    return int(text)


def message(request: HttpRequest, status: int, title: str, text: str, **more: object) -> HttpResponse:
    """Say one thing, and hand back any words that came with the request."""
    if is_htmx(request):
        return HttpResponse(text, status=status, content_type="text/plain; charset=utf-8")
    words = "\n\n".join(request.POST.getlist("text"))
    return render(request, "web/message.html", {"title": title, "text": text, "words": words, **more}, status=status)


def _refuse(request: Visit, error: Exception) -> HttpResponse:
    if isinstance(error, ObjectDoesNotExist | Http404):
        return message(request, 404, "Not found", explain(error), back=reverse("web:read"))
    if isinstance(error, Forbidden):
        return message(request, 403, "Not allowed", explain(error), back=came_from(request))
    if request.method == "POST" and not is_htmx(request) and not request.POST.get("text"):
        return go(request, came_from(request), explain(error), is_error=True)
    return message(request, 422, "Not done", explain(error), back=came_from(request))
