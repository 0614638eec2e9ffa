"""Cells and links. Whatever goes in is escaped."""

from collections.abc import Callable
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import quote
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.text import Truncator

from contentbot.admin import words
from tenants.models import Tenant
from tenants.scoping import TenantOwned

Column = Callable[[Any], str]

EXCERPT_CHARACTERS = 140
TONES = {
    **dict.fromkeys(("ok", "working", "watched", "published", "sent", "ready", "announced"), "good"),
    **dict.fromkeys(("paused", "held", "unknown", "blocked", "suspended"), "warning"),
    **dict.fromkeys(("failed", "failing", "in_trouble", "disabled", "unsent"), "bad"),
}


def page_url(model: type[Model], pk: int | str) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_change", args=[quote(pk)])


def list_url(model: type[Model], **filters: Any) -> str:
    return f"{reverse(f'admin:{model._meta.app_label}_{model._meta.model_name}_changelist')}?{urlencode(filters)}"


def link(row: Model) -> str:
    return format_html('<a href="{}"><bdi>{}</bdi></a>', page_url(type(row), row.pk), words.name(row))


def outside_link(url: str, label: str = "") -> str:
    if not url.startswith(("https://", "http://")):
        return ""
    label = label or ("Open on X" if url.startswith("https://x.com/") else "Open")
    return format_html('<a class="outside" href="{}" target="_blank" rel="noreferrer">{}</a>', url, label)


def badge(state: str, label: str = "") -> str:
    label = label or ("OK" if state == "ok" else state.replace("_", " ").capitalize())
    return format_html('<span class="badge {}">{}</span>', TONES.get(state, ""), label)


def moment(at: datetime | None) -> str:
    return format_html('<time datetime="{}">{}</time>', at.isoformat(), f"{at:%Y-%m-%d %H:%M}") if at else ""


def excerpt(text: str) -> str:
    short = Truncator(text).chars(EXCERPT_CHARACTERS)
    return format_html('<span class="excerpt" dir="auto">{}</span>', short) if text else ""


def yes_no(value: bool) -> str:
    """Django's red cross reads as a fault."""
    return "Yes" if value else "No"


def column(title: str, field: str, show: Callable[[Any], str]) -> Column:
    """A list column that shows one attribute through one of the functions above."""

    @admin.display(description=title)
    def cell(row: Model) -> str:
        return show(attrgetter(field)(row))

    cell.__name__ = field.replace(".", "_")
    return cell


@admin.display(description="user")
def user(row: TenantOwned) -> str:
    label = f"@{row.chat.handle}" if row.chat.handle else row.chat.name or row.chat_id
    return format_html('<a href="{}" title="{}"><bdi>{}</bdi></a>', page_url(Tenant, row.chat_id), row.chat, label)


def named(title: str) -> Column:
    """A list column that names its row in words, where the row's own name is a code."""

    @admin.display(description=title)
    def in_words(row: Model) -> str:
        return excerpt(words.name(row))

    return in_words


def opening(url: str) -> str:
    return outside_link(url, "X" if url.startswith("https://x.com/") else "Open")


@admin.display(description="link")
def on_x(row: Any) -> str:
    return opening(row.url)


@admin.display(description="status")
def status(row: Any) -> str:
    return badge(row.status, row.get_status_display())
