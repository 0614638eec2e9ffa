"""A site of our own, so that no page appears unasked: django-q's would let staff run any function."""

from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, path

from contentbot.admin import dashboard, sidebar, spend
from contentbot.admin.login import THROTTLED, ThrottledLoginForm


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

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"is_signup_open": settings.SIGNUP == "open"}

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        for app in apps:
            for page in app["models"]:
                page["name"] = sidebar.STAFF_NAMES.get(page["object_name"], page["name"])
        return apps if app_label else sidebar.sections(apps)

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
