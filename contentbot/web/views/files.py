"""Pictures and videos. Those from elsewhere are fetched by the server, so that no site learns who is reading."""

import filetype
from django.conf import settings
from django.core import signing
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.views.decorators.http import require_safe

from contentbot.web.door import Visit, page
from contentbot.web.turns import Busy, Turns
from publishing.media.storage import open_stored
from publishing.models import Media
from tenants.clients.errors import ServiceError
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient

MAX_PICTURE_BYTES = 5 * 2**20
_FETCH_SECONDS = 8
# Not SVG, which can hold a script.
_SHOWN = ("image/jpeg", "image/png", "image/apng", "image/gif", "image/webp", "image/avif")
_HEADERS = {"Cache-Control": "private, max-age=259200", "Content-Security-Policy": "default-src 'none'; sandbox"}
_fetching = Turns(in_all=3, each=2)


def picture_url(chat_id: int, address: str) -> str:
    """Signed, so that the server fetches only what it has put on this user's page."""
    return f"{reverse('web:picture')}?of={_signer(chat_id).sign_object(address)}"


@require_safe
@page
def picture(request: Visit) -> HttpResponse:
    web = GuardedClient(allowed=settings.ALLOW_PRIVATE_HOSTS, timeout=_FETCH_SECONDS, deadline=Deadline(_FETCH_SECONDS))
    try:
        address = _signer(request.chat_id).unsign_object(request.GET.get("of", ""))
        with _fetching.take(request.chat_id):
            reply = web.get(address, headers={"Accept": ", ".join(_SHOWN)}, max_bytes=MAX_PICTURE_BYTES)
    except Busy:
        return HttpResponse(status=503, headers={"Retry-After": "2"})
    except (signing.BadSignature, ServiceError):
        raise Http404 from None
    if not reply.is_success or (mime := filetype.guess_mime(reply.body)) not in _SHOWN:
        raise Http404
    return HttpResponse(reply.body, content_type=mime, headers=_HEADERS)


@require_safe
@page
def media(request: Visit, media_id: int) -> HttpResponseBase:
    row = Media.objects.for_chat(request.chat_id).get(pk=media_id)
    try:
        return FileResponse(open_stored(row), content_type=row.mime, headers=_HEADERS)
    except FileNotFoundError:
        raise Http404 from None


def _signer(chat_id: int) -> signing.Signer:
    return signing.Signer(salt=f"picture for {chat_id}")
