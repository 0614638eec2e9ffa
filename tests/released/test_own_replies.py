"""Release 2 counted a thread's second part as a reply."""

import pytest
from django.core.management import call_command

from contentbot.ops import schema
from publishing.results.stats import stats_of
from tests.released.cast import MADE_AT
from tests.released.releases import Release

pytestmark = pytest.mark.slow


@pytest.fixture
def release():
    return Release(2)


def test_the_upgrade_takes_them_out_of_the_numbers(cast, not_upgraded):
    stored = {model._meta.db_table: model._base_manager for model in schema.stored_models()}
    drafts, parts = stored["publishing_draft"], stored["publishing_part"]
    up = drafts.filter(chat=cast.ada.id, status="published", connection__network="x", reply_url="")
    post = up.exclude(pk__in=parts.filter(position=1).values("draft")).earliest("pk")
    parts.create(chat_id=post.chat_id, draft_id=post.pk, position=1, text="Its end", remote_id="7")
    drafts.update(metrics={})
    drafts.filter(pk=post.pk).update(metrics={"reply_count": 3}, measured_at=MADE_AT)

    call_command("migrate", verbosity=0)

    assert sum(week.reactions for week in stats_of(cast.ada.tenant).weeks) == 2
