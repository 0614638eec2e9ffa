"""Tokens and what they have done. A secret is shown once, on the page that makes it."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from contentbot.admin.actions import row_action
from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import badge, column, excerpt, list_url, moment, status, user, yes_no
from contentbot.admin.filters import one_of
from contentbot.admin.permissions import may
from contentbot.admin.resubmitting import once
from contentbot.admin.site import site
from contentbot.api import tokens
from contentbot.api.models import ApiJob, ApiToken, IdempotencyKey, Proposal, Webhook, WebhookDelivery
from tenants.errors import InvalidInput
from tenants.outbox import notify

_CREATED = column("created", "created_at", moment)


@row_action("Revoke", done="Revoked", applies=lambda token: not token.revoked_at)
def revoke(token: ApiToken) -> None:
    tokens.revoke(token)
    notify(token.chat_id, "tokens", news="revoked", token_id=token.pk)


@row_action("Turn on", done="Turned on", applies=lambda token: token.state == "suspended")
def reinstate(token: ApiToken) -> None:
    tokens.reinstate(token)


class _NewTokenForm(forms.ModelForm[ApiToken]):
    def clean(self) -> None:
        if "chat" in self.cleaned_data and "label" in self.cleaned_data:
            try:
                tokens.check_new(self.cleaned_data["chat"].pk, self.cleaned_data["label"])
            except InvalidInput as error:
                raise forms.ValidationError(str(error)) from None


@admin.register(ApiToken, site=site)
class TokenPage(OwnedPage[ApiToken]):
    form = _NewTokenForm
    list_display = (
        "label",
        user,
        column("state", "state", badge),
        column("may schedule", "can_schedule", yes_no),
        column("last used", "last_used_at", moment),
    )
    list_filter = (one_of("state", {"in use": Q(revoked_at=None), "revoked": ~Q(revoked_at=None)}), "can_schedule")
    search_fields = ("label",)
    hidden_fields = ("digest",)
    raw_id_fields = ("chat",)
    actions = (revoke, reinstate)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add", ApiToken)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        advice = "A token is shown only once. If you did not copy it, revoke it and add another."
        return once(request, partial(super().add_view, request), then=list_url(ApiToken), advice=advice)

    def get_fields(self, request: HttpRequest, obj: ApiToken | None = None) -> Any:
        return super().get_fields(request, obj) if obj else ["chat", "label", "can_schedule"]

    def get_readonly_fields(self, request: HttpRequest, obj: ApiToken | None = None) -> list[str]:
        return super().get_readonly_fields(request, obj) if obj else []

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        only_save = {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context | only_save, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: ApiToken, form: forms.ModelForm[ApiToken], change: bool) -> None:
        obj.pk = tokens.create_token(obj.chat_id, obj.label, can_schedule=obj.can_schedule).pk
        notify(obj.chat_id, "tokens", news="from_operator", token_id=obj.pk)

    def response_add(self, request: HttpRequest, obj: ApiToken, post_url_continue: str | None = None) -> HttpResponse:
        context = site.each_context(request) | {"title": obj.label, "secret": tokens.issue_secret(obj)}
        return TemplateResponse(request, "admin/contentbot/new_token.html", context)


@admin.register(Proposal, site=site)
class ProposalPage(OwnedPage[Proposal]):
    list_display = ("__str__", user, "draft_id", "proposed_by", "changed_by")
    search_fields = ("proposed_by", "changed_by")


@admin.register(IdempotencyKey, site=site)
class IdempotencyKeyPage(OwnedPage[IdempotencyKey]):
    list_display = ("__str__", user, _CREATED)
    list_filter = ("created_at",)
    search_fields = ("key",)
    hidden_fields = ("sealed",)


@admin.register(ApiJob, site=site)
class ApiJobPage(OwnedPage[ApiJob]):
    list_display = ("name", user, _CREATED, column("error", "error", excerpt))
    list_filter = ("name", "created_at")
    search_fields = ("name", "error")
    hidden_fields = ("upload",)


@admin.register(Webhook, site=site)
class WebhookPage(OwnedPage[Webhook]):
    list_display = ("host", user, _CREATED, column("last error", "last_error", excerpt))
    list_filter = (one_of("state", {"failing": ~Q(last_error="")}),)
    search_fields = ("host", "last_error")
    hidden_fields = ("sealed",)


@admin.register(WebhookDelivery, site=site)
class DeliveryPage(OwnedPage[WebhookDelivery]):
    list_display = ("event", status, user, _CREATED, "tries", column("error", "error", excerpt))
    list_filter = ("status", "event", "created_at")
    search_fields = ("error",)
