"""Deciding whether and when a draft goes out. Each button carries the revision that its page previewed."""

from django.http import HttpResponse
from django.urls import reverse

from contentbot.web import jobs, presenting, times, work
from contentbot.web.door import Visit, came_from, go, page, undo, whole_number
from contentbot.web.pages import show
from publishing.delivery import holds, links
from publishing.drafts import deleting, follow_ups, reposting, rights
from publishing.drafts.actions import Action
from publishing.drafts.selection import Selection, find
from publishing.models import Draft, Hold
from publishing.reviews import reviewing
from publishing.schedule import scheduling
from publishing.schedule.pricing import takedown_price
from tenants.errors import InvalidInput

_DONE = {"send_back": "Sent back.", "review": "Sent for review.", "posted": "Marked as posted."}


@page
def send(request: Visit, number: int) -> HttpResponse:
    if request.method == "POST":
        find(request.chat_id, number)
        return act(request, request.POST.get("do", ""), number, whole_number(request.POST.get("revision")))
    post = find(request.chat_id, number)
    return draw(request, post, presenting.about(request, post))


def draw(request: Visit, post: Selection, values: presenting.Values) -> HttpResponse:
    may = values["may"]
    try:
        values["when"] = times.asked_time(request)
    except InvalidInput as error:
        values["bad_time"] = str(error)
    if Action.NEXT_SLOT in may:
        values["next_slots"] = sorted(set(scheduling.next_slots(request.tenant, post).values()))
    if request.tenant.is_team:
        values["suggested"] = sorted(set(reviewing.suggested_times(post).values()))
    values["own_times"] = sorted(set(scheduling.times_of(post, post.waiting).values()))
    values["can_choose_time"] = bool(may & {Action.SCHEDULE, Action.RESCHEDULE, Action.ASK_FOR_REVIEW})
    values["is_going"] = not values["is_open"] and post.status in Draft.QUEUED
    if post.hold and post.hold.reason == Hold.Reason.BY_HAND and Action.MARK_POSTED in may:
        values["composer"] = post.still_to_go()[0].composer_url
    if post.single and links.lacks_link(post.single):
        values["asks_for_link"] = not rights.refusal(request.actor, rights.Right.OVERSEE, post)
    values["takedown_price"] = takedown_price(post.chosen)
    return show(request, "draft/send", "write", values)


def act(request: Visit, verb: str, number: int, revision: int) -> HttpResponse:
    tenant, chat_id, form, at = request.tenant, request.chat_id, request.POST, (number, revision)
    post, then = find(chat_id, *at), reverse("web:send", args=[number])
    is_in_inbox = came_from(request).startswith(reverse("web:inbox"))
    match verb.split(":"):
        case ["publish"]:
            scheduling.schedule(tenant, *at)
        case ["slot"]:
            scheduling.schedule_in_next_slots(tenant, *at)
        case ["at", timestamp]:
            scheduling.schedule_ahead(tenant, *at, at=times.moment_ahead(timestamp))
        case ["keep" | "send" | "look" as answer, hold_id]:
            holds.resolve(tenant, whole_number(hold_id), holds.Answer(answer), draft_id=number)
        case ["posted", hold_id]:
            holds.mark_posted_by_hand(chat_id, whole_number(hold_id))
        case ["link"]:
            links.add_link(chat_id, number, form.get("link", "").strip())
        case ["review", timestamp]:
            reviewing.ask_for_review(tenant, *at, at=times.moment_ahead(timestamp) if timestamp else None)
        case ["approve"]:
            reviewing.approve(tenant, *at)
        case ["send_back"]:
            reviewing.send_back(tenant, *at, note=form.get("text", ""))
        case ["unschedule"]:
            scheduling.unschedule(chat_id, *at)
            return go(request, reverse("web:draft", args=[number]), "It is a draft again, and will not go out.")
        case ["delete"]:
            deleting.delete_draft(chat_id, *at)
            back = undo(then, do="undelete", revision=find(chat_id, number).revision)
            return go(
                request,
                reverse("web:inbox" if is_in_inbox else "web:drafts"),
                "Deleted. No more of it will go out.",
                undo=back,
            )
        case ["undelete"]:
            deleting.undelete(chat_id, *at)
            then = reverse("web:draft", args=[number])
        case ["again"]:
            then = reverse("web:draft", args=[reposting.draft_again(tenant, number).pk])
        case ["follow_up"]:
            then = reverse("web:draft", args=[follow_ups.draft_follow_up(tenant, number, "").pk])
        case ["take_down"]:
            rights.require(rights.Right.OVERSEE, post)
            return jobs.wait_for(request, work.take_down, draft_id=number)
        case _:
            raise InvalidInput("That request was not complete. Open the page again.")
    if then == request.path and is_in_inbox:
        return go(
            request, came_from(request), _DONE.get(verb.partition(":")[0], "Confirmed. The chat will have its receipt.")
        )
    return go(request, then)
