"""Signing in and out, and switching between one's own accounts and a team's."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from contentbot.web import address, mini_app, sessions
from contentbot.web.door import ASK_FOR_A_LINK, COOKIE, Visit, go, message, page, public, whole_number
from contentbot.web.pages import show
from tenants.errors import InvalidInput


@public
def sign_in(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends the link, since a chat app may fetch it for a preview."""
    if request.method != "POST" and (link := sessions.find_link(secret)):
        return render(request, "web/sign_in.html", {"name": link.chat.name, "days": sessions.SESSION_LASTS.days})
    if request.method == "POST" and (session_secret := sessions.spend_link(secret)):
        return _enter(request, session_secret)
    home = reverse("web:read") if sessions.find_session(request.COOKIES.get(COOKIE, "")) else ""
    return message(request, 403, "That link is spent", f"It has been used, or is too old. {ASK_FOR_A_LINK}", back=home)


@public
def launch(request: HttpRequest) -> HttpResponse:
    """Telegram puts its signed data in the address's fragment, and the page posts it back."""
    if not address.is_public():
        return message(request, 404, "Not found", f"This bot’s app does not open in Telegram. {ASK_FOR_A_LINK}")
    if request.method != "POST":
        return render(request, "web/launch.html")
    try:
        opened = mini_app.read_launch(request.POST.get("init_data", ""))
        chat_id = whole_number(request.GET["chat"]) if "chat" in request.GET else None
        # Several Telegram accounts on one device share its cookies.
        if (found := sessions.find_session(request.COOKIES.get(COOKIE, ""))) and found[0].user_id == opened.user_id:
            sessions.switch(found[0], chat_id or found[0].chat_id)
            return redirect("web:read")
        mini_app.spend(opened)
        secret = sessions.spend_link(sessions.make_secret(opened.user_id, chat_id=chat_id))
    except InvalidInput as error:
        return message(request, 403, "Sign in", f"{error} {ASK_FOR_A_LINK}")
    return _enter(request, secret or "", in_frame=True)


@require_safe
@page
def you(request: Visit) -> HttpResponse:
    user_id = request.web_session.user_id
    values = {"places": sessions.places_of(user_id).items(), "browsers": sessions.browsers_of(user_id)}
    return show(request, "you", "you", values)


@require_POST
@page
def switch(request: Visit) -> HttpResponse:
    sessions.switch(request.web_session, whole_number(request.POST.get("to")))
    return go(request, reverse("web:read"))


@require_POST
@page
def sign_out(request: Visit) -> HttpResponse:
    if "everywhere" in request.POST:
        sessions.end_all(request.web_session.user_id)
    request.web_session.delete()
    response = message(request, 200, "Signed out", ASK_FOR_A_LINK, has_left=True)
    response.delete_cookie(COOKIE, path=reverse("web:read"))
    return response


def _enter(request: HttpRequest, secret: str, *, in_frame: bool = False) -> HttpResponse:
    if earlier := sessions.find_session(request.COOKIES.get(COOKIE, "")):
        earlier[0].delete()
    response = redirect("web:read")
    response.set_cookie(
        COOKIE,
        secret,
        max_age=sessions.SESSION_LASTS,
        path=reverse("web:read"),
        secure=address.is_public(),
        httponly=True,
        samesite="None" if in_frame else "Lax",
    )
    return response
