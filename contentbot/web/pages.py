"""Drawing a page in its frame."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from contentbot.web import awaiting
from contentbot.web.door import Visit, is_htmx


def show(request: Visit, template: str, section: str, values: dict[str, Any], *, status: int = 200) -> HttpResponse:
    """htmx takes a piece out of a page, and has no use for the frame's badge or note."""
    frame: dict[str, Any] = {"section": section, "tenant": request.tenant}
    if not is_htmx(request):
        frame |= {"waiting": awaiting.count(request.tenant, request.actor), "note": request.web_session.note}
        if frame["note"]:
            request.web_session.change(note={})
    return render(request, f"web/{template}.html", frame | values, status=status)
