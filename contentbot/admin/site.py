"""A site of our own, so that no page appears unasked: django-q's would let staff run any function."""

from http import HTTPStatus
from typing import Any

from django.contrib import admin
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, path

from contentbot.admin import dashboard, spend
from contentbot.admin.login import THROTTLED, ThrottledLoginForm

APP_ORDER = ("tenants", "twitter", "publishing", "cron", "django_q", "bot", "auth")


class Site(admin.AdminSite):
    site_header = site_title = "contentbot"
    site_url = None
    index_title = "Overview"
    index_template = "admin/contentbot/overview.html"
    login_form = ThrottledLoginForm

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [
            path("spend/", self.admin_view(spend.everyone), {"site": self}, name="spend"),
            path("spend/<str:chat_id>/", self.admin_view(spend.one_user), {"site": self}, name="user_spend"),
            *super().get_urls(),
        ]

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        places = {label: place for place, label in enumerate(APP_ORDER)}
        apps = super().get_app_list(request, app_label)
        return sorted(apps, key=lambda app: places.get(app["app_label"], len(places)))

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return super().index(request, dashboard.overview(request))

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        response = super().login(request, extra_context)
        form = getattr(response, "context_data", {}).get("form")
        if form is not None and form.has_error(NON_FIELD_ERRORS, THROTTLED):
            response.status_code = HTTPStatus.TOO_MANY_REQUESTS
        return response


site = Site(name="admin")
site.disable_action("delete_selected")
