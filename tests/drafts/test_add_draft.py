"""What X would refuse is refused when the draft is saved."""

import pytest
from django.core.management import CommandError

from tests.support.people import Person, run_bot


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--text", "x" * 281], "281"),
        (["--text", "Fine", "--text", "漢" * 141], "Part 2.*282"),
        (["--text", "$AAA or $BBB"], "cashtag"),
        (["--text", "  "], "nothing to post"),
        (["--text", "Part"] * 26, "26 parts.*25"),
        (["--text", "Hi", "--at", "2020-01-01 9:00"], "past|passed"),
        (["--text", "Hi", "--at", "tomorrow 9"], "morning or evening"),
        (["--text", "Hi", "--quote", "https://example.com/1"], "not a link to a post"),
        (["--text", "Hi", "--media", "missing.jpg"], "no such file"),
    ],
)
def test_bad_input_is_named_and_nothing_is_saved(ada, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        ada.run("add_draft", *arguments)

    assert not ada.drafts


def test_an_appended_link_counts_towards_the_length(sb, ada):
    source = sb.x.post(sb.x.add_user("nasa"), "We landed")
    with pytest.raises(CommandError, match="281"):
        ada.schedule("x" * 257, options=["--quote", source.url])

    ada.schedule("x" * 256, options=["--quote", source.url])
    run_bot()

    assert len(ada.posted) == 1


def test_a_premium_account_can_post_long_text(sb):
    rich = Person.added(sb, 3003, "rich", premium=True)
    rich.schedule("word " * 2000 + "end")

    run_bot()

    assert rich.posted == ["word " * 2000 + "end"]


def test_text_already_posted_gets_a_warning_for_that_user_only(ada, bob):
    ada.schedule("Hello")
    run_bot()

    assert "already been posted" in ada.run("add_draft", "--text", "Hello")
    assert "already been posted" not in bob.run("add_draft", "--text", "Hello")


def test_times_are_in_the_users_zone_and_a_skipped_hour_moves_forward(ada, clock):
    ada.run("add_user", "--timezone", "America/New_York")

    printed = ada.run("add_draft", "--text", "Hello", "--at", "2027-03-14 2:30")

    assert ada.drafts.get().scheduled_at.isoformat() == "2027-03-14T07:30:00+00:00"
    assert "skip 02:30" in printed
