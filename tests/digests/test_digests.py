import re

import pytest

from tests.support.people import labels


def setting(person, name, value):
    person.say("/settings")
    person.press(name)
    return person.say(value)


def test_a_digest_has_the_best_few_and_the_rest_are_a_tap_away(sb, ada, nasa):
    posts = [sb.x.post(nasa, f"News {number} [score 8]") for number in range(12)]
    ada.cycle()
    (digest,) = ada.chat.messages
    assert digest.links == [post.url for post in posts[:5]] and "…and 7 more." in digest.text
    assert digest.text.splitlines()[2:4] == ["1. News 0 [score 8]", f"{nasa.name} @nasa · 8/10"]

    ada.press("More")

    assert ada.chat.messages == [digest] and digest.links == [post.url for post in posts[5:10]]
    numbers = [str(number) for number in range(6, 11)]
    assert labels(digest) == [*(f"{number} Draft" for number in numbers), *numbers, "‹ Back", "More ›"]


def test_the_rest_is_behind_an_items_number(sb, ada, nasa):
    posts = [sb.x.post(nasa, f"News {number} [score 8]") for number in range(2)]
    ada.cycle()

    card = ada.press("2")

    assert card.links == [posts[1].url] and labels(card) == ["Draft", "Save", "👍", "👎", "Mute", "Open"]
    assert ada.press("Save") == card and "✓ Saved" in labels(card) and "Save" in labels(ada.press("✓ Saved"))


def test_from_a_digest_to_a_queued_post_in_two_taps(sb, ada, nasa):
    sb.x.post(nasa, "News [score 8]")
    ada.cycle()

    ada.press("1 Draft")
    ada.press("Next slot")

    assert ada.drafts.get().status == "scheduled" and "Wed 10 Feb, 13:00" in ada.last.text


def test_a_muted_account_is_no_longer_read_for_that_user(sb, ada, bob, nasa):
    bob.watch("nasa")
    sb.x.post(nasa, "First [score 8]")
    ada.cycle()
    ada.press("Mute")
    second = sb.x.post(nasa, "Second [score 8]")

    for person in (ada, bob):
        person.cycle()

    assert second.id not in sb.x.reads(ada.x) and bob.told("Second")


@pytest.mark.slow
def test_quiet_hours_gather_posts_into_one_digest(sb, ada, nasa, clock):
    ada.tenant.change(timezone="Asia/Tokyo")
    setting(ada, "Quiet hours", "6pm-7am")
    for _ in range(3):
        sb.x.post(nasa, "News [score 8]")
        ada.cycle()
        clock.advance(hours=4)
    assert ada.digests == []

    ada.cycle()

    assert len(ada.digests) == 1 and "3 posts" in ada.last.text


@pytest.mark.slow
def test_fixed_times_send_at_the_first_cycle_after_each(sb, ada, nasa, clock):
    setting(ada, "Digest times", "12:00, 6pm")
    counts = []
    for _ in range(5):
        sb.x.post(nasa, "News [score 8]")
        ada.cycle()
        counts.append(len(ada.digests))
        clock.advance(minutes=125)

    assert counts == [0, 1, 1, 1, 2]


def test_the_page_size_is_a_setting(sb, ada, nasa):
    assert "from 1 to 10" in setting(ada, "Page size", "0").text
    ada.say("2")
    for _ in range(3):
        sb.x.post(nasa, "News [score 8]")

    ada.cycle()

    assert "and 1 more" in ada.last.text


def test_several_accounts_on_one_story_are_one_item_that_names_the_others(sb, ada, nasa):
    lead = sb.x.post(nasa, "We landed [score 9] [story landing]")
    echo = sb.x.post(ada.watch("esa"), "They landed [score 7] [story Landing]")

    ada.cycle()

    assert "1 post worth" in ada.last.text and "also @esa" in ada.last.text
    assert ada.last.links == [lead.url, echo.url]


@pytest.mark.slow
def test_a_big_story_names_every_account_and_gets_one_draft(sb, ada, nasa):
    ada.run("watch", *(sb.x.add_user(f"echo{number}").handle for number in range(7)), "--auto-approve")
    posts = [sb.x.post(nasa, "We landed [score 9] [story landing]")]
    posts += [sb.x.post(sb.x.user(f"echo{number}"), "Landed [score 7] [story landing]") for number in range(7)]

    ada.cycle()

    assert ada.last.links == [post.url for post in posts]
    assert ada.drafts.get().text in ada.press("1 Review").text


@pytest.mark.slow
def test_rating_a_post_leaves_an_open_question_open(sb, ada, nasa):
    sb.x.post(nasa, "News [score 8]")
    ada.cycle()
    ada.say("First try")
    ada.press("Edit")
    ada.press("👍")

    ada.say("Second try")

    assert ada.drafts.get().text == "Second try"


def test_outside_text_stays_text(sb, ada):
    account = sb.x.add_user("odd", name="<i>&amp; ‏مرحبا")
    ada.watch("odd")
    sb.x.post(account, '</blockquote><a href="tg://x">& {{ user }} 👩‍👩‍👧 [score 8]')
    sb.gemini.tamper = lambda verdicts, _: [{**verdicts[0], "reason": "<b>because & so"}]

    ada.cycle()

    for text in ("<i>&amp; ‏مرحبا", '</blockquote><a href="tg://x">& {{ user }} 👩‍👩‍👧', "<b>because & so"):
        assert text in ada.last.text


@pytest.mark.slow
def test_three_a_day_and_at_once_for_the_best(sb, ada, clock):
    nasa = ada.watch("nasa")
    ada.say("/settings")
    ada.press("Digest times")
    ada.press("Three times a day")

    for hour in range(4):
        sb.x.post(nasa, f"At {10 + hour} [score {9 if hour == 1 else 7}]")
        ada.cycle()
        clock.advance(hours=1)

    assert [re.findall(r"At (\d+)", digest.text) for digest in ada.digests] == [["11"], ["10", "12", "13"]]


@pytest.mark.slow
def test_the_default_threshold_holds_for_sources_with_none_of_their_own(sb, ada, bob):
    accounts = [ada.watch("usual"), ada.watch("special", "--threshold", 6)]
    bob.watch("usual")
    ada.say("/settings")
    ada.press("Threshold")
    ada.press("8")
    for account in (*accounts, ada.watch("later")):
        sb.x.post(account, f"From {account.handle} [score 7]")

    ada.cycle()
    bob.cycle()

    assert re.findall(r"From (\w+)", ada.last.text) == ["special"] and "From usual" in bob.last.text


def test_two_sources_with_one_name_are_told_apart(sb, cy, bob, clock):
    sport, world = (sb.web.feed(f"/{name}.xml", title="News") for name in ("sport", "world"))
    cy.run("watch", sport.url, world.url)
    bob.run("watch", sport.url)
    sport.add("A late goal [score 8]", "")
    world.add("Talks resume [score 8]", "")
    clock.advance(minutes=15)

    for person in (cy, bob):
        person.cycle()

    assert "News (sport.xml)" in cy.last.text and "News (world.xml)" in cy.last.text
    assert "News (" in cy.press("1").text and "A late goal" in bob.last.text and "News (" not in bob.last.text


def test_with_no_model_nothing_that_needs_one_is_offered(cy, ada, news):
    need_a_model = {"Turn auto-approve on", "Tone", "Hashtags", "Overview"}
    news.add("A database")
    for person in (cy, ada):
        person.run("watch", news.url)
        person.say("/sources")
        person.press("Link News")

    assert need_a_model <= set(labels(ada.last)) and need_a_model.isdisjoint(labels(cy.last))
    assert {"Threshold", "Language"} <= set(labels(cy.last)) and "Auto-approve" not in cy.last.text
    assert (
        labels(cy.say("/taste")) == ["Rate ten items", "Interests", "Reset"] and "Nothing learned" not in cy.last.text
    )
