"""A post or a thread from the user's material: a link, an item, a request or a rough note."""

from enum import StrEnum, auto

from django.db import transaction

from publishing.drafts.edit import MAX_SOURCE_CHARACTERS, apply_rewrite, create_draft
from publishing.drafts.subjects import Subject, find_subject, headline_of, subject_of
from publishing.models import Draft
from publishing.networks.base import Rules
from publishing.text.requests import link_in, parts_asked_for, words_beside
from publishing.writer import prompts
from publishing.writer.drafting import (
    MAX_INSTRUCTION,
    draft_commentary,
    for_the_model,
    rules_and_room,
    save_written,
    write_about,
)
from publishing.writer.generation import require_own_model, usual_rules, write, write_thread
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.parsing.validation import within
from twitter.articles.links import read_link
from twitter.articles.pages import Page
from twitter.digests.explaining import explain_link
from twitter.models import Feedback, Item
from twitter.ranking import taste
from twitter.sources import github
from twitter.sources.text import MAX_LINK, web_link
from twitter.sources.x.handles import find_post_link


class Form(StrEnum):
    POST = auto()
    THREAD = auto()


def draft_from_link(context: Context, url: str, *, form: Form = Form.POST, instruction: str = "") -> Draft:
    """Draft from a page, a release or a post on X. If it cannot be read, the model is not asked."""
    # Without a model, this fails before anything is fetched or paid for.
    _, instruction, as_thread = context.model, within(instruction, MAX_INSTRUCTION), form == Form.THREAD
    if post := find_post_link(url):
        return draft_commentary(context, find_subject(context, post), instruction=instruction, as_thread=as_thread)
    link, page = _read(context, url)
    fate = explain_link(context.tenant, link)
    # Many people's feeds share a host, so a page is known to be a source's only if it came from it.
    source = fate.source if fate.item or (fate.source and fate.source.kind == github.KIND) else None
    handle, article = source.handle if source else "", fate.item.article if fate.item else ""
    subject = Subject(link, _whole(page), handle, source, article)
    texts = write_about(context, subject, task=prompts.SHARE_PAGE, instruction=instruction, as_thread=as_thread)
    if page.is_private:
        # Its link would lead readers to a 404.
        return save_written(context, texts, is_private=True)
    return save_written(context, texts, subject=subject)


def draft_from_item(context: Context, item_id: int, *, form: Form = Form.POST, instruction: str = "") -> Draft:
    """Draft from a stored item, by its row's id: a comment on it, or an announcement if it is the user's own.

    With no model, the draft is its headline and its link.
    """
    item = Item.objects.for_chat(context.chat_id).get(pk=item_id)
    if item.is_purged and find_post_link(item.link):
        return draft_from_link(context, item.url, form=form, instruction=instruction)
    if item.is_purged:
        raise InvalidInput("I no longer have that item’s text. Send me its link, or your own words with it.")
    if not context.has_model:
        with transaction.atomic():
            if not item.source.is_mine:
                taste.rate(item, liked=True, how=Feedback.Kind.DRAFTED)
            return create_draft(context.tenant, [headline_of(item)], subject=Subject.of(item))
    return draft_commentary(context, subject_of(context, item), instruction=instruction, as_thread=form == Form.THREAD)


def draft_from_request(context: Context, text: str, *, form: Form) -> Draft:
    """Do what a message such as "write a thread about …" asks, with the page that it names, if any."""
    link = link_in(text)
    words = words_beside(text, link)
    if len(words) > MAX_INSTRUCTION:
        texts, is_private = _develop(
            context, text, usual_rules(context), form=form, count=parts_asked_for(words[:MAX_INSTRUCTION])
        )
        return save_written(context, texts, is_private=is_private)
    if link:
        return draft_from_link(context, link, form=form, instruction=words)
    request: dict[str, object] = {"task": prompts.FOLLOW_REQUEST, "instruction": words}
    rules, count = usual_rules(context), parts_asked_for(words)
    return save_written(context, _write(context, request, rules, form=form, count=count, users_own=words))


def develop_note(context: Context, draft_id: int, revision: int, *, form: Form) -> None:
    """Write a rough draft up, in place. Undo brings back what was typed."""
    selection = for_the_model(context, draft_id, revision)
    rules, reserved = rules_and_room(selection)
    texts, is_private = _develop(context, selection.text, rules, form=form, reserved=reserved)
    with transaction.atomic():
        apply_rewrite(context.chat_id, draft_id, revision, texts=texts)
        if is_private:
            Draft.objects.for_chat(context.chat_id).filter(pk=selection.draft.pk).update(is_private=True)


def _develop(
    context: Context, note: str, rules: Rules, *, form: Form, count: int | None = None, reserved: int = 0
) -> tuple[list[str], bool]:
    """Return the parts, and whether they draw on anything private. The note's link is read, and kept."""
    _, link = context.model, link_in(note)
    request: dict[str, object] = {"task": prompts.DEVELOP_NOTE, "draft": within(note, MAX_SOURCE_CHARACTERS)}
    page = _read(context, link)[1] if link and not find_post_link(link) else None
    if page:
        request["source"] = {"text": _whole(page)}
    reserved += rules.length(f" {link}") if link else 0
    first, *rest = _write(context, request, rules, form=form, count=count, users_own=note, reserved=reserved)
    if not any(link in text for text in (first, *rest)):
        first = f"{first} {link}"
    return [first, *rest], bool(page and page.is_private)


def _write(
    context: Context,
    request: dict[str, object],
    rules: Rules,
    *,
    form: Form,
    count: int | None,
    users_own: str,
    reserved: int = 0,
) -> list[str]:
    if form == Form.THREAD:
        return write_thread(context, request, rules=rules, count=count, reserve_first=reserved, users_own=users_own)
    return [write(context, request, rules=rules, limit=rules.usual_limit - reserved, users_own=users_own)]


def _read(context: Context, url: str) -> tuple[str, Page]:
    if not (link := web_link(url if "://" in url else f"https://{url}")):
        raise InvalidInput(f"I cannot read that. A link starts with https:// and has up to {MAX_LINK} characters.")
    page = read_link(context, link)
    if page.is_private:
        require_own_model(context)
    return link, page


def _whole(page: Page) -> str:
    return f"{page.title}\n\n{page.text}".strip()[:MAX_SOURCE_CHARACTERS]
