"""Django's model permissions, for the views that no ModelAdmin guards."""

from django.contrib.auth import get_permission_codename
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest


def may(request: HttpRequest, verb: str, model: type[Model]) -> bool:
    return request.user.has_perm(f"{model._meta.app_label}.{get_permission_codename(verb, model._meta)}")


def may_view(request: HttpRequest, model: type[Model]) -> bool:
    return may(request, "view", model) or may(request, "change", model)


def require(is_allowed: bool) -> None:
    if not is_allowed:
        raise PermissionDenied
