"""The editor. It is one form, which every button saves first, and which the page saves as the user types."""

import json
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.urls import reverse

from contentbot.web import jobs, presenting, typed, work
from contentbot.web.door import Visit, explain, go, is_htmx, page, whole_number
from contentbot.web.pages import show
from contentbot.web.turns import Turns
from contentbot.web.typed import Conflict, Content
from contentbot.web.views import sending
from contentbot.web.views.editor_form import draw
from publishing.accounts import addressing, sets
from publishing.accounts.variants import Variant
from publishing.drafts import edit, rewording
from publishing.drafts.pieces import texts_in
from publishing.drafts.selection import Selection, find
from publishing.media.attaching import attach, detach, stored
from tenants.errors import InvalidInput

_uploading = Turns(in_all=2, each=1)


@page
def editor(request: Visit, number: int | None = None) -> HttpResponse:
    asked = request.POST.get("for", request.GET.get("for"))
    account_id = whole_number(asked) if asked else None
    if request.method != "POST":
        return draw(request, number, account_id)
    verb, _, argument = request.POST.get("do", "").partition(":")
    if verb == "copy":
        return go(request, _url(request, typed.save_as_new(request).pk), "Your words are now a draft of their own.")
    if verb == "leave" and not number and not any(Content.sent(request.POST).texts):
        return go(request, reverse("web:drafts"))
    try:
        post, is_last = typed.save(request, number, account_id, overwrite=verb == "overwrite")
    except Conflict:
        return draw(request, number or typed.number_made(request), account_id, status=409)
    except InvalidInput as error:
        if is_htmx(request):
            raise
        return draw(request, number, account_id, status=422, error=str(error))
    if is_htmx(request):
        return _confirm(request, post, account_id)

    here = _url(request, post.number, account_id)
    try:
        seen = post.revision if is_last or not request.POST.get("revision") else whole_number(request.POST["revision"])
        if request.FILES:
            return go(request, here, _upload(request, post, seen))
        return _press(request, post, seen, account_id, verb, argument) or go(request, here)
    except InvalidInput as error:
        return go(request, here, explain(error), is_error=True)


def _press(
    request: Visit, post: Selection, seen: int, account_id: int | None, verb: str, argument: str
) -> HttpResponse | None:
    """Returns the response, unless that is the editor again."""
    tenant, chat_id, at = request.tenant, request.chat_id, (post.number, seen)
    own = typed.tab_of(post, account_id)
    match verb:
        case "leave":
            return go(request, reverse("web:drafts"))
        case "send":
            return go(request, _url(request, post.number, name="web:send"))
        case "tab":
            return go(request, _url(request, post.number, whole_number(argument) if argument else None))
        case "delete" | "unschedule":
            return sending.act(request, verb, *at)
        case "rewrite":
            instruction = request.POST.get("instruction", "")
            typed.require_no_key(Content([instruction], {}))
            return jobs.wait_for(request, work.rewrite, draft_id=post.number, revision=seen, instruction=instruction)
        case "on" | "off":
            addressing.switch_account(tenant, *at, connection_id=whole_number(argument), is_on=verb == "on")
        case "set":
            addressing.choose_accounts(tenant, *at, connection_ids=sets.members_of(tenant, whole_number(argument)))
        case "undo" | "redo":
            (edit.undo if verb == "undo" else edit.redo)(chat_id, *at)
        case "link":
            edit.set_quote(chat_id, *at, with_link=bool(argument))
        case "split":
            edit.split_draft(tenant, *at)
        case "tailor" | "share" | "add" | "remove" | "swap" if own:
            texts = _own_texts(own, verb, whole_number(argument or "0"))
            addressing.set_text_for(tenant, *at, connection_id=own.connection.pk, texts=texts)
        case "add" if not account_id:
            position = edit.add_part(chat_id, *at, text="")
            return go(request, f"{_url(request, post.number)}#part-{position}")
        case "remove" if not account_id:
            edit.remove_part(chat_id, *at, position=whole_number(argument))
        case "swap" if not account_id:
            rewording.swap_parts(chat_id, *at, position=whole_number(argument))
        case "detach":
            detach(chat_id, *at, media_id=whole_number(argument))
    return None


def _own_texts(own: Variant, verb: str, position: int) -> list[str]:
    texts = list(own.delivery.own_texts)
    before, pair, after = texts[:position], texts[position : position + 2], texts[position + 2 :]
    return {
        "tailor": texts or texts_in(own.pieces),
        "share": [],
        "add": [*texts, ""],
        "remove": [*before, *pair[1:], *after],
        "swap": [*before, *pair[::-1], *after],
    }[verb]


def _upload(request: Visit, post: Selection, seen: int) -> str:
    """Returns what the user should know of any change to the files."""
    notes, revision = [], seen
    with _uploading.take(request.chat_id):
        for name in request.FILES:
            for upload in request.FILES.getlist(name):
                notes.append(_attach(request, post.number, revision, upload, whole_number(name.removeprefix("file-"))))
                revision = find(request.chat_id, post.number).revision
    return " ".join(dict.fromkeys(filter(None, notes)))


def _attach(request: Visit, number: int, revision: int, upload: UploadedFile, position: int) -> str:
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(upload.chunks())
        file.flush()
        try:
            with stored(request.chat_id, Path(file.name)) as (media, note):
                attach(request.chat_id, number, revision, media, position=position)
        except InvalidInput as error:
            raise InvalidInput(f"{upload.name} was not added. {error}") from None
    return note


def _confirm(request: Visit, post: Selection, account_id: int | None) -> HttpResponse:
    """Answer the page's own save, with the previews and whatever else has changed around the fields."""
    sent, own = Content.sent(request.POST), typed.tab_of(post, account_id)
    values = presenting.about(request, post, only=own) | {"counts": presenting.counts(post, own, len(sent.texts))}
    response = show(request, "draft/saved", "write", values)
    path = reverse("web:draft", args=[post.number])
    saved = {"stamp": request.POST.get("stamp", ""), "base": sent.base, "path": path, "revision": post.revision}
    response["Saved"] = json.dumps(saved)
    return response


def _url(request: Visit, number: int, account_id: int | None = None, *, name: str = "web:draft") -> str:
    """A draft that was begun in a slot of the calendar carries that time along."""
    query = {name: value for name, value in (("for", account_id), ("at", request.GET.get("at"))) if value}
    return f"{reverse(name, args=[number])}?{urlencode(query)}".removesuffix("?")
