"""Buttons are untrusted, and live on in old messages."""

import inspect

import pytest
from django.apps import apps

from contentbot.bot import routes
from tenants.scoping import TenantOwned
from tests.media_samples import jpeg
from tests.people import run_bot


def rows_of(person):
    owned = [model for model in apps.get_models() if issubclass(model, TenantOwned)]
    return {model: list(model.objects.for_chat(person.id).order_by("pk").values()) for model in owned}


def explore(person, presses):
    """Opens every screen and menu that the presses lead to, and returns the data of all buttons seen."""
    seen = set()
    for step in presses:
        person.say(step) if step.startswith("/") else person.press(step)
        seen |= {button.data for message in person.chat.messages for button in message.buttons if button.data}
    return seen


def test_a_second_user_replaying_every_button_changes_and_sees_nothing(sb, ada, bob, settings):
    settings.DIGEST_PAGE_SIZE = 1
    nasa = ada.watch("secret_account")
    for _ in range(2):
        sb.x.post(nasa, "Secret news [score 8]")
    sb.x.post(ada.x, "Secret refused")
    for text in ("Secret published", "Secret refused"):
        ada.schedule(text)
    ada.cycle()
    ada.chat.send_photo(jpeg(), caption="Secret draft")
    run_bot()
    data = explore(
        ada,
        [
            *("Edit", "Back", "Rewrite", "Back", "Add image", "Back", "Schedule", "Back", "Next slot", "Take down"),
            *("/drafts", "/accounts", "@secret", "Threshold", "/accounts", "@secret", "Tone", "Remove"),
            *("/video Secret script", "Look"),
        ],
    )
    with_ids = sorted(item for item in data if item.partition(":")[2][:1].isdigit())
    assert len({item.split(":")[0] for item in with_ids}) >= 25
    before, bill = rows_of(ada), sb.x.bill(ada.x)

    for item in with_ids:
        bob.chat.press_data(item)
    run_bot()

    assert (rows_of(ada), sb.x.bill(ada.x)) == (before, bill)
    assert {message.text for message in bob.chat.messages} == {bob.told("no longer here")[0].text}
    assert len(bob.chat.toasts) == len(with_ids)


def test_made_up_button_data_crashes_nothing(ada):
    for action, handler in routes.buttons.items():
        for argument in ("0", "9999999999"):
            ada.chat.press_data(action + f":{argument}" * (len(inspect.signature(handler).parameters) - 1))
    for data in ("", "publish", "publish:1:1:1", "publish:-1:1", "publish:1e3:1", "publish:main:1", "é", "nothing:1"):
        ada.chat.press_data(data)

    run_bot()

    assert not ada.told("went wrong") and not ada.told("could not be shown")


@pytest.mark.parametrize(("label", "posts"), [("Publish", 1), ("Next slot", 0), ("Delete", 0)])
def test_a_double_tap_acts_once(sb, ada, label, posts):
    sb.x.refuses_duplicates = False
    ada.say("Hello")
    ada.chat.press(label)

    ada.press(label)

    assert (len(ada.posted), ada.drafts.get().revision) == (posts, 2)


def test_a_double_tap_on_draft_pays_the_model_once(sb, ada):
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    ada.cycle()
    ada.chat.press("1 Draft")
    ada.press("1 Draft")

    ada.press("1 Draft")

    assert ada.drafts.count() == sum(prompt.kind == "write" for prompt in sb.gemini.prompts) == 1


def test_a_stale_card_never_publishes_other_text(ada):
    old_card = ada.say("What the card shows")
    publish = ada.chat.button("Publish")[1].data
    ada.say("/drafts")
    ada.press("What the card")
    ada.press("Edit")
    ada.say("Something else")

    ada.chat.press_data(publish, old_card.id)
    run_bot()

    assert ada.posted == [] and "out of date" in old_card.text and "Something else" in old_card.text


@pytest.mark.parametrize(("fate", "words"), [("Publish", "Published"), ("Delete", "Deleted")])
def test_an_old_button_says_what_became_of_the_draft(sb, ada, fate, words):
    sb.x.refuses_duplicates = False
    old_card = ada.say("Hello")
    slot = ada.chat.button("Next slot")[1].data
    ada.say("/drafts")
    ada.press("Hello")
    ada.press(fate)
    posted = ada.posted

    ada.chat.press_data(slot, old_card.id)
    run_bot()

    assert words in old_card.text and ada.posted == posted


def test_a_receipt_takes_its_post_down(ada):
    card = ada.say("Hello")
    ada.press("Publish")
    assert ada.chat.messages == [card] and ada.chat.button("View on X")[1].url == ada.posts[0].url

    ada.press("Take down")
    ada.press("Yes, take it down · $0.005")

    assert ada.posted == [] and "Taken down" in ada.last.text
