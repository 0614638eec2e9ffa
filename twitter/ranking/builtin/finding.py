"""Other uses of the built-in ranking's model. None needs a key, and each is called outside a transaction."""

from collections.abc import Sequence

import numpy as np

from tenants.clients.web.deadline import Deadline
from tenants.models import Tenant
from twitter.models import Item
from twitter.ranking.builtin import variety
from twitter.ranking.builtin.meanings import Meanings

_CLOSE_ENOUGH = 0.25


def by_meaning(tenant: Tenant, query: str, items: Sequence[Item], deadline: Deadline) -> list[Item]:
    """Those of these items that are about the query, closest first. With no model, there are none.

    An item that was never ranked is read now, in the order given, for as long as the deadline allows.
    """
    meanings = Meanings(tenant.chat_id, tenant.language, deadline)
    if not (subjects := meanings.subjects) or not items or not query.strip():
        return []
    direction = subjects.widened(np.array([meanings.of_phrases([query])[query]]))
    closeness = subjects.stacked([text.vector for text in meanings.of_items(items)]) @ direction
    return [items[at] for at in np.argsort(-closeness) if closeness[at] >= _CLOSE_ENOUGH]


def retold(tenant: Tenant, items: Sequence[Item], deadline: Deadline) -> dict[Item, Item]:
    """Each item that tells the same story as an earlier one from another source, and that one."""
    meanings = Meanings(tenant.chat_id, tenant.language, deadline)
    leads = variety.same_stories(meanings.of_items(items), [item.source_id for item in items], meanings.subjects)
    return {items[echo]: items[lead] for echo, lead in leads.items()}


def most_varied(tenant: Tenant, items: Sequence[Item], deadline: Deadline, *, count: int) -> list[Item]:
    meanings = Meanings(tenant.chat_id, tenant.language, deadline)
    return [items[at] for at in variety.varied(meanings.of_items(items), meanings.subjects, count=count)]
