"""What needs the user: held drafts, reviews, proposals and mentions."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from contentbot.web import awaiting, jobs, work
from contentbot.web.door import Visit, came_from, go, page, undo
from contentbot.web.pages import show
from contentbot.web.typed import Content, require_no_key
from publishing.mentions import answering, replies
from publishing.reviews.reviewing import waiting_reviews
from publishing.standing import Standing
from tenants.errors import InvalidInput
from tenants.llm.model_choice import has_model

PAGE_SIZE = 15


@require_safe
@page
def inbox(request: Visit) -> HttpResponse:
    tenant, chat_id = request.tenant, request.chat_id
    groups: dict[str, QuerySet[Any]] = {
        "holds": awaiting.holds(tenant)
        .select_related("draft", "delivery__connection")
        .prefetch_related("draft__parts"),
        "reviews": waiting_reviews(chat_id).select_related("draft__author").prefetch_related("draft__parts"),
        "proposals": awaiting.proposals(tenant).select_related("proposal").prefetch_related("parts"),
        "mentions": replies.unanswered(chat_id),
    }
    only = request.GET.get("only")
    pages = {
        name: Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page") if only == name else 1)
        for name, rows in groups.items()
        if only == name or only not in groups
    }
    mentions = [
        (*each, answering.can_answer(each.mention)) for each in replies.with_answers(chat_id, pages.get("mentions", ()))
    ]
    values = {"answerable": mentions, "problems": Standing(tenant).problems, "has_model": has_model(tenant)}
    return show(
        request, "inbox", "inbox", pages | values | {"page": pages.get(only or ""), "is_empty": not any(pages.values())}
    )


@require_POST
@page
def answer(request: Visit, mention_id: int) -> HttpResponse:
    if (verb := request.POST.get("do")) in ("dismiss", "restore"):
        replies.dismiss(request.chat_id, mention_id, is_dismissed=verb == "dismiss")
        return go(
            request, came_from(request), "Dismissed." * (verb == "dismiss"), undo=undo(request.path, do="restore")
        )
    mention, typed = answering.answerable(request.tenant, mention_id), Content.sent(request.POST)
    if verb == "suggest":
        if earlier := answering.answer_to(mention):
            return go(request, reverse("web:draft", args=[earlier.pk]))
        replies.take(mention)
        return jobs.wait_for(request, work.suggest_answer, mention_id=mention_id)
    if not any(typed.texts):
        raise InvalidInput("Write your answer first.")
    require_no_key(typed)
    draft = answering.draft_answer(request.tenant, mention_id, typed.texts[0])
    return go(request, reverse("web:send", args=[draft.pk]))
