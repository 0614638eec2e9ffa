import re
from pathlib import Path

import pytest
from django.apps import apps

from tenants.scoping import ScopeError, TenantOwned
from twitter.models import Item

ROOT = Path(__file__).parents[2]
OUR_MODELS = [model for model in apps.get_models() if not model.__module__.startswith("django")]
SHARED = {
    "Alert",
    "ErasedSpend",
    "Heartbeat",
    "Invite",
    "Lease",
    "PublicEmbedding",
    "PublicEntry",
    "PublicFeed",
    "PublicPage",
    "Tenant",
    "Throttle",
    "Update",
}

# The admin, the dispatchers and housekeeping.
MAY_CROSS_TENANTS = re.compile(
    r"tenants/scoping\.py|.*/migrations/.*|contentbot/(admin|ops)/.*"
    r"|contentbot/cron/(agenda|coordinator|corrections|due|housekeeping)\.py|contentbot/bot/outbox/notices\.py"
    r"|contentbot/api/(delivering|purging|tokens)\.py|contentbot/web/(purging|sessions)\.py|contentbot/jobs/queue\.py|tenants/teams/members\.py"
    r"|(contentbot/bot|publishing|twitter|tenants)/purging\.py|publishing/standing\.py|twitter/polling/sweeping\.py"
)


def test_every_model_is_tenant_owned_unless_named_here():
    assert {model.__name__ for model in OUR_MODELS if not issubclass(model, TenantOwned)} <= SHARED


@pytest.mark.parametrize("model", [model for model in OUR_MODELS if issubclass(model, TenantOwned)])
def test_objects_answers_only_for_a_chat(model):
    for query in (model.objects.all, model.objects.count, model.objects.create, model.objects.first):
        with pytest.raises(ScopeError):
            query()
    chat = model._meta.get_field("chat")
    assert (chat.column, chat.db_index) == ("chat_id", True)


@pytest.mark.parametrize("chat_id", [None, "1", True, 1.0])
def test_a_chat_id_must_be_an_integer(chat_id):
    with pytest.raises(ScopeError):
        Item.objects.for_chat(chat_id)


def test_only_the_admin_dispatchers_and_housekeeping_cross_tenants():
    crossing = [
        path.relative_to(ROOT).as_posix()
        for package in ("contentbot", "publishing", "tenants", "twitter")
        for path in (ROOT / package).rglob("*.py")
        if re.search(r"\bunscoped\b|_default_manager|_base_manager|get_object_or_404|ModelForm", path.read_text())
    ]
    assert crossing
    assert [path for path in crossing if not MAY_CROSS_TENANTS.fullmatch(path)] == []
