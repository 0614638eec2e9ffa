"""No door and no automatic path queues a team's post without an approver."""

import pytest
from django.core.management import CommandError

from publishing.drafts import edit
from publishing.drafts.selection import Stale
from publishing.reviews import reviewing
from publishing.schedule import scheduling
from tenants.actors import acting_as, actor_for
from tenants.errors import Forbidden
from tenants.models import Tenant
from tests.support.people import Person, command, key_lines

GROUP, OWNER, APPROVER, WRITER = -500, 11, 12, 13


@pytest.fixture
def acme(sb, clock):
    command("add_team", GROUP, f"--member={OWNER}:owner", "--member", f"{APPROVER}:approver", f"{WRITER}:writer")
    team = Person(sb, 1, "acme")
    team.id = GROUP
    team.run("add_user", stdin=key_lines(team.keys))
    return team


def test_only_an_approvers_consent_to_that_revision_queues_it(acme):
    def acting(user_id):
        return acting_as(actor_for(acme.tenant, user_id))

    draft = acme.schedule("Hello", at="in 2h")
    assert (draft.status, draft.review.state) == ("draft", "waiting")
    with pytest.raises(Forbidden):
        scheduling.schedule(acme.tenant, draft.pk, draft.revision)
    with acting(WRITER), pytest.raises(Forbidden):
        reviewing.approve(acme.tenant, draft.pk, draft.revision)
    with acting(WRITER):
        edit.retype(GROUP, draft.pk, draft.revision, texts=["Hello again"])
    with acting(APPROVER):
        with pytest.raises(Stale):
            reviewing.approve(acme.tenant, draft.pk, draft.revision)
        reviewing.approve(acme.tenant, draft.pk, draft.revision + 1)

    delivery = acme.deliveries.get()
    assert (delivery.scheduled_at, delivery.approver.user_id) == (draft.review.suggested_at, APPROVER)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ((5, "--member=1:owner"), "cannot be a group"),
        ((GROUP, "--member=1:writer"), "needs an owner"),
        ((GROUP, "--member=1:boss"), "USER_ID:owner"),
        ((GROUP, "--member=1087968824:owner"), "cannot be a person"),
        ((GROUP, "--member=1:owner", "--member=1:writer"), "two roles"),
    ],
)
def test_add_team_refuses_bad_input_and_keeps_nothing(database, arguments, why):
    with pytest.raises(CommandError, match=why):
        command("add_team", *arguments)
    assert not Tenant.objects.exists()
