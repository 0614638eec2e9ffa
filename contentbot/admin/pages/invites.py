"""One-use links that let a person join."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from contentbot.admin.base import Page
from contentbot.admin.columns import column, list_url, moment, named, page_url
from contentbot.admin.filters import one_of
from contentbot.admin.permissions import may
from contentbot.admin.resubmitting import once
from contentbot.admin.site import site
from contentbot.bot.client import invite_link
from tenants.clients.errors import ServiceError
from tenants.models import Invite
from tenants.users import create_invite


@admin.register(Invite, site=site)
class InvitePage(Page[Invite]):
    change_list_template = "admin/contentbot/invites.html"
    change_form_template = "admin/contentbot/invite.html"
    list_display = (named("invite"), column("created", "created_at", moment), column("used", "used_at", moment))
    list_filter = (one_of("state", {"unused": Q(used_at=None), "used": Q(used_at__isnull=False)}), "created_at")
    search_fields = ("note",)
    hidden_fields = ("code",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add", Invite)

    def has_delete_permission(self, request: HttpRequest, obj: Invite | None = None) -> bool:
        return may(request, "delete", Invite)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return once(request, partial(super().add_view, request), then=list_url(Invite))

    def get_fields(self, request: HttpRequest, obj: Invite | None = None) -> Any:
        return ["note", "created_at", "used_at"] if obj else ["note"]

    def get_readonly_fields(self, request: HttpRequest, obj: Invite | None = None) -> list[str]:
        return self.get_fields(request, obj) if obj else []

    def save_model(self, request: HttpRequest, obj: Invite, form: forms.ModelForm[Invite], change: bool) -> None:
        obj.pk = create_invite(obj.note).pk

    def response_add(self, request: HttpRequest, obj: Invite, post_url_continue: str | None = None) -> HttpResponse:
        return HttpResponseRedirect(page_url(Invite, obj.pk))

    def details(self, request: HttpRequest, row: Invite) -> dict[str, Any]:
        # Whoever sees the link can let someone in.
        if row.used_at or not self.has_add_permission(request):
            return {}
        try:
            return {"link": invite_link(row.code)}
        except ServiceError as error:
            return {"link_error": str(error)}
