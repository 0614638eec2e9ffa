import pytest

from tests.support.people import Person, command
from twitter.models import Item


@pytest.fixture
def cy(sb):
    """Someone with no keys at all."""
    command("add_user", 3003)
    return Person(sb, 3003, "cy")


def announced(person):
    items = Item.objects.for_chat(person.id).filter(status="announced").order_by("announced_at", "posted_at", "pk")
    return [item.title or item.whole_text for item in items]
