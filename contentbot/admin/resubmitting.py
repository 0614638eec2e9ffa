"""A page that answers a form is reloaded by sending the form again, and a double click sends it twice too."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac

from tenants.runtime import throttles

_REMEMBER_SECONDS = 14 * 24 * 3600


def once(request: HttpRequest, view: Callable[[], HttpResponse], *, then: str, advice: str = "") -> HttpResponse:
    """Run the view, unless this very form was sent before. Each showing of a form has a CSRF token of its own."""
    if request.method == "POST":
        form = salted_hmac("form", f"{request.session.session_key} {request.path} {request.POST.urlencode()}")
        if throttles.count(f"form:{form.hexdigest()}", seconds=_REMEMBER_SECONDS) > 1:
            messages.warning(request, f"That form had been sent already, so nothing more was done. {advice}")
            return HttpResponseRedirect(then)
    return view()
