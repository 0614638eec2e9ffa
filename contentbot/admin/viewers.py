"""The staff group that may see every page about the bot, and change nothing."""

from django.apps import AppConfig
from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.contrib.auth import get_permission_codename
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db.models import Q

from contentbot.admin.site import site

NAME = "View only"


def update_group(app_config: AppConfig, apps: Apps = current_apps, **_: object) -> None:
    """Runs after every `migrate`, so that the group follows models as they are added, renamed and removed."""
    if "auth" not in apps.all_models:
        return
    # Django's own receiver has not yet had its turn for the last app.
    create_permissions(app_config, verbosity=0, apps=apps)
    views = [
        Q(content_type__app_label=model._meta.app_label, codename=get_permission_codename("view", model._meta))
        for model in current_apps.get_models()
        if site.is_registered(model) and model._meta.app_label != "auth"
    ]
    group = Group.objects.get_or_create(name=NAME)[0]
    group.permissions.set(Permission.objects.filter(Q(*views, _connector=Q.OR)))
