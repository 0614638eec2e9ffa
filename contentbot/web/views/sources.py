"""The sources: finding them, adding them, and changing many at once."""

from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from contentbot.web import jobs, work
from contentbot.web.door import Visit, came_from, go, page, undo, whole_number
from contentbot.web.pages import show
from publishing.standing import Standing
from tenants.billing.ledger import x_price
from tenants.errors import InvalidInput
from tenants.models import Role
from tenants.parsing.validation import require_valid_text, within
from twitter.models import Folder, Source
from twitter.polling.readers import KINDS
from twitter.watchlist import finding, folders, offers, topics, watching
from twitter.watchlist.source_status import Halt, Reading

PAGE_SIZE = 40
_MOST_OFFERS = 3
_MAX_SEARCH = 100
_STATES = {Halt.UNREADABLE: "failing", Halt.MUTED: "paused"}
_ORDER = {Halt.UNREADABLE: -2, Halt.PACED: -1, Halt.MUTED: 1}


@require_safe
@page
def listing(request: Visit) -> HttpResponse:
    chat_id, standing = request.chat_id, Standing(request.tenant)
    found = _matching(chat_id, standing.reading, request.GET)
    shown = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    marks = finding.tell_apart(chat_id)
    undecided = offers.previews_of(chat_id).filter(accepted_at=None).order_by("-pk")[:_MOST_OFFERS]
    values = {
        "page": shown,
        "rows": [(source, halt, KINDS[source.kind], marks.get(source.pk)) for source, halt in shown],
        "newest": max((source.pk for source, _ in found), default=0),
        "folders": list(folders.folders_of(chat_id)),
        "offers": [(offer, offers.price_of(offer), offers.handles_in(offer)) for offer in undecided],
        "post_price": x_price("post_read"),
        "reading": standing.reading,
        "may_change": request.actor.has(Role.APPROVER),
        "q": request.GET.get("q", ""),
        "kept": {name: request.GET[name] for name in ("state", "folder") if request.GET.get(name)},
    }
    return show(request, "sources", "sources", values)


@require_POST
@page
def add(request: Visit) -> HttpResponse:
    """What costs money is asked about first, and the answer names the price that was shown."""
    request.actor.require(Role.APPROVER)
    require_valid_text(text := request.POST.get("text", ""))
    if found := topics.offer_topics(request.tenant, text):
        return show(request, "topics", "sources", {"topics": found})
    price, handles = offers.price_to_look_up(request.tenant, text)
    if price and request.POST.get("price") != str(price):
        values = {"text": text, "price": price, "handles": handles, "post_price": x_price("post_read")}
        return show(request, "price", "sources", values)
    return jobs.wait_for(request, work.watch, text=text, back=reverse("web:sources"))


@require_POST
@page
def decide_on_offer(request: Visit, offer_id: int) -> HttpResponse:
    request.actor.require(Role.APPROVER)
    offer = offers.previews_of(request.chat_id).get(pk=offer_id, accepted_at=None)
    if "accept" in request.POST:
        return jobs.wait_for(request, work.accept_offer, offer_id=offer_id)
    offer.delete()
    return go(request, reverse("web:sources"))


@require_POST
@page
@transaction.atomic
def change(request: Visit) -> HttpResponse:
    request.actor.require(Role.APPROVER)
    form, chosen, back = request.POST, _chosen(request), None
    count, ids = f"{len(chosen)} source{'s' * (len(chosen) != 1)}", [each.pk for each in chosen]
    paused = [each.pk for each in chosen if each.is_paused]
    match form.get("do"):
        case "pause" | "remove" as verb:
            (watching.pause if verb == "pause" else watching.remove)(*chosen)
            text = f"{'Paused' if verb == 'pause' else 'Removed'} {count}."
            back = undo(request.path, do="resume", source=ids, paused=",".join(map(str, paused)))
        case "resume":
            watching.resume(*chosen)
            # Undo leaves paused what had been.
            if still := [each for each in chosen if str(each.pk) in form.get("paused", "").split(",")]:
                watching.pause(*still)
            text = f"Put back {count}." if "paused" in form else f"Resumed {count}, from now on."
        case "move":
            name = form.get("name", "").strip()
            folders.move(Folder.named(request.chat_id, name) if name else None, *chosen)
            text = f"Moved {count} to {name}." if name else f"Took {count} out of any folder."
        case "threshold":
            watching.set_threshold(form.get("threshold") or None, *chosen)
            text = f"Changed the threshold of {count}."
        case _:
            raise InvalidInput("Say what to do with them.")
    return go(request, came_from(request), text, undo=back)


def _chosen(request: Visit) -> list[Source]:
    form = request.POST
    if "every" in form:
        # Not those that were added after the page was drawn.
        found = _matching(request.chat_id, Standing(request.tenant).reading, form)
        chosen = [source for source, _ in found if source.pk <= whole_number(form["every"])]
    else:
        ids = set(map(whole_number, form.getlist("source")))
        chosen = list(Source.objects.for_chat(request.chat_id).filter(pk__in=ids))
        if len(chosen) < len(ids):
            raise Source.DoesNotExist
    if not chosen:
        raise InvalidInput("Tick some sources first.")
    return chosen


def _matching(chat_id: int, reading: Reading, asked: QueryDict) -> list[tuple[Source, Halt | None]]:
    """Failing sources come first, and paused ones last."""
    found = [
        (source, halt)
        for source in finding.search_sources(chat_id, within(asked.get("q", ""), _MAX_SEARCH))
        for halt in [reading.halt_of(source)]
        if asked.get("state", "") in ("", halt and _STATES.get(halt))
        and asked.get("folder", "") in ("", str(source.folder_id))
    ]
    return sorted(found, key=lambda pair: _ORDER.get(pair[1], 0) if pair[1] else 0)
