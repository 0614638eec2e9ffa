"""The people who log in here, as Django ships them."""

from typing import Any

from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse

from contentbot.admin.site import site


class StaffPage(UserAdmin[User]):
    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Staff, who log in here"})


site.register(User, StaffPage)
site.register(Group, GroupAdmin)
