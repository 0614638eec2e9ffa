"""Looking up accounts on X costs money, so it happens only when it was meant, and within the budget."""

from decimal import Decimal

import pytest
from django.core.management import CommandError

from tests.support.people import labels
from twitter.watchlist.watching import sources_of


@pytest.fixture
def names(sb):
    return [sb.x.add_user(f"word{number}").handle for number in range(12)]


def handles(names):
    return " ".join(f"@{name}" for name in names)


def test_plain_words_buy_nothing(sb, ada, names):
    assert "send it with its @" in ada.say(f"/watch {' '.join(names)}").text and sb.x.bill(ada.x) == 0


def test_many_handles_show_their_price_first(sb, ada, bob, names):
    ada.watch(names[0])

    assert "Watch all 11 · $0.11" in labels(ada.say(f"/watch {handles(names)}"))
    assert sb.x.bill(ada.x) == Decimal("0.01")
    ada.press("Watch all")

    assert (sources_of(ada.id).count(), sources_of(bob.id).count(), sb.x.bill(ada.x)) == (12, 0, Decimal("0.12"))


def test_look_ups_stop_at_the_budget(sb, ada, names):
    ada.say(f"/watch {handles(names)}")
    ada.tenant.change(budget=Decimal("0.05"))

    assert "$0.12 to look that up" in ada.press("Watch all").text
    assert "$0.05 left" in ada.say(f"/watch {handles(names[:6])}").text
    with pytest.raises(CommandError, match="left for reading"):
        ada.run("watch", *names)
    assert sb.x.bill(ada.x) == 0


def test_a_script_is_shown_the_price_and_has_to_agree_to_a_lists(sb, ada, names):
    members = sb.x.add_list("Space", [sb.x.add_user("nasa")])

    assert ada.run("watch", *names).startswith("On X: 12 accounts. X charges $0.12")
    with pytest.raises(CommandError, match="Add --yes"):
        ada.run("watch", members.url)
    assert not sb.calls("x", "members")
    assert "@nasa" in ada.run("watch", members.url, "--yes")
