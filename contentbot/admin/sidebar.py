"""The pages, grouped by what the operator wants of them rather than by the app that owns them."""

from typing import Any

from django.utils.text import slugify

_MACHINERY = "Machinery"
# A page that is not named here is machinery.
_SECTIONS = {
    "Everyday": ("Tenant", "Source", "Item", "Draft"),
    "Access and money": ("Invite", "Connection", "Credential", "WebSession", "Problem", "Charge"),
    "Reading": (
        "Digest",
        "Folder",
        "TwitterAccount",
        "Tweet",
        "SourceOverview",
        "Feedback",
        "Taste",
        "WordRule",
        "Mention",
    ),
    "Publishing": ("Delivery", "Hold", "Video", "Media", "Voice", "Correction"),
    "Teams": ("Member", "Review", "TeamLink"),
    "API": ("ApiToken", "Webhook"),
    "Logins": ("User", "Group"),
    _MACHINERY: ("CycleRun", "Alert"),
}
# "Users" are the bot's.
STAFF_NAMES = {"User": "Staff", "Group": "Staff groups"}


def sections(apps: list[Any]) -> list[Any]:
    """Regroup Django's list of apps, keeping its shape."""
    pages = {page["object_name"]: page for app in apps for page in app["models"]}
    grouped = {title: [pages.pop(name) for name in names if name in pages] for title, names in _SECTIONS.items()}
    grouped[_MACHINERY] += sorted(pages.values(), key=lambda page: str(page["name"]))
    return [
        {"name": title, "app_label": slugify(title), "app_url": listed[0]["admin_url"] or "#", "models": listed}
        for title, listed in grouped.items()
        if listed
    ]
