"""Buttons are untrusted, and live on in old messages."""

import inspect
from enum import EnumType
from itertools import product
from typing import Literal, get_args

import pytest
from django.apps import apps
from django.template import Context, Engine

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from tenants.models import Tenant
from tenants.scoping import TenantOwned
from tests.bot.every_button import EVERY_BUTTON, FOR_TEAMS, Newest
from tests.support.media_samples import jpeg
from tests.support.people import labels, run_bot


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


@pytest.mark.slow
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
            *(
                "Edit",
                "Back",
                "Rewrite",
                "Back",
                "More",
                "Add image",
                "Back",
                "Schedule",
                "Back",
                "Next slot",
                "Take down",
            ),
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


def values_of(kind):
    """Every value that a button can carry for this parameter, or for a number the largest."""
    if kind is bool:
        return ["0", "1"]
    if kind is str:
        return ["made_up"]
    if kind is int:
        return ["9999999999"]
    if isinstance(kind, EnumType):
        return [member.value for member in kind]
    return [value for item in get_args(kind) for value in ([item] if isinstance(item, str) else values_of(item))]


@pytest.mark.slow
def test_a_made_up_id_reaches_its_handler_finds_nothing_and_changes_nothing(ada, bob):
    ada.say("Ada's own")
    before, pressed = rows_of(ada), 0
    for action, handler in routes.buttons.items():
        _, *parameters = inspect.signature(handler).parameters.values()
        presses = [":".join([action, *values]) for values in product(*(values_of(p.annotation) for p in parameters))]
        assert presses and all(routes.parse_press(data)[0] is handler for data in presses), action
        # A message id is only compared with the open question's.
        if parameters and parameters[0].name.endswith("_id") and parameters[0].name != "message_id":
            pressed += len(presses)
            for data in presses:
                bob.chat.press_data(data)

    run_bot()

    assert len(bob.told("no longer here")) == len(bob.chat.messages) == pressed > 80 and rows_of(ada) == before


def test_malformed_data_reaches_no_handler(ada):
    ada.say("Hello")
    draft = ada.drafts.get().pk
    malformed = ["", "é", "nothing:1", "publish", f"publish:{draft}", f"publish:{draft}:1:1", "publish:-1:1"]
    malformed += ["publish:1e3:1", "publish:main:1", f"menu:{draft}:1:other"]
    for data in malformed:
        ada.chat.press_data(data)

    run_bot()

    assert len(ada.told("no longer here")) == len(malformed) and ada.drafts.get().status == "draft"


@pytest.mark.slow
def test_every_button_does_what_it_says(sb, ada, bob, clock, settings):
    """Each line is a button's data, with words that the chat must then show. A line with ">" is typed."""
    settings.DIGEST_PAGE_SIZE = 1
    nasa = ada.watch("nasa")
    for text in ("We landed [score 9]", "We took off [score 8]"):
        sb.x.post(nasa, text)
    ada.cycle()
    ada.tenant.change(setup_left=["budget"])
    pressed = set()

    for step, words in EVERY_BUTTON:
        before = {message.id: (message.text, labels(message)) for message in ada.chat.messages}
        toasts = len(ada.chat.toasts)
        if callable(step):
            step(sb, ada)
        elif step.startswith(">"):
            ada.chat.say(step[1:])
        else:
            ada.chat.press_data(step.format_map(Newest(ada)))
            pressed.add(step.partition(":")[0])
        run_bot()
        shown = [f"{m.text} {labels(m)}" for m in ada.chat.messages if before.get(m.id) != (m.text, labels(m))]
        shown += [toast.text or "" for toast in ada.chat.toasts[toasts:]]
        assert words in " ".join(shown), step

    assert pressed == set(routes.buttons) - FOR_TEAMS and list(Tenant.objects.all()) == [bob.tenant]


@pytest.mark.parametrize("arguments", ['"nothing"', '"open"', '"open" 1 2', '"open" missing', '"go" "nowhere"'])
def test_a_button_that_no_handler_takes_fails_when_it_is_rendered(arguments):
    template = Engine(builtins=["contentbot.bot.outbox.markup"]).from_string(f'{{% button "Tap" {arguments} %}}')

    with pytest.raises(ValueError, match="No handler"):
        template.render(Context({"keyboard": [[]]}))


def test_a_handler_can_gain_an_optional_argument(ada, monkeypatch):
    def open_draft(chat, draft_id: int, note: Literal["none", "given"] = "none"):
        chat.say("draft", draft_id=draft_id, note=f"Note: {note}")

    ada.say("Hello")
    sent = ada.say("/drafts").buttons[0].data
    monkeypatch.setitem(routes.buttons, "open", open_draft)

    for data, words in ((sent, "Note: none"), (f"{sent}:given", "Note: given")):
        ada.chat.press_data(data)
        run_bot()
        assert words in ada.last.text


def test_a_stored_name_is_the_declared_one(ada, monkeypatch):
    monkeypatch.setattr(routes, "answers", {})

    @routes.answer("as_stored")
    def renamed(chat, text):
        chat.say("error", message=f"Heard {text}")

    Chat(ada.tenant).expect(renamed)

    assert routes.answers == {"as_stored": renamed} and "Heard this" in ada.say("this").text


@pytest.mark.slow
@pytest.mark.parametrize(("label", "posts"), [("Publish", 1), ("Next slot", 0), ("Delete", 0)])
def test_a_double_tap_acts_once(sb, ada, label, posts):
    sb.x.refuses_duplicates = False
    ada.say("Hello")
    ada.chat.press(label)

    ada.press(label)

    assert (len(ada.posted), ada.drafts.get().revision) == (posts, 2)


@pytest.mark.slow
def test_a_double_tap_on_draft_pays_the_model_once(sb, ada):
    sb.x.post(ada.watch("nasa"), "News [score 8]")
    ada.cycle()
    ada.chat.press("1 Draft")
    ada.press("1 Draft")

    ada.press("1 Draft")

    assert ada.drafts.count() == sum(prompt.kind == "write" for prompt in sb.gemini.prompts) == 1


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_receipt_takes_its_post_down(ada):
    card = ada.say("Hello")
    ada.press("Publish")
    assert ada.chat.messages == [card] and ada.chat.button("View on X")[1].url == ada.posts[0].url

    ada.press("Take down")
    ada.press("Yes, take it down · $0.005")

    assert ada.posted == [] and "Taken down" in ada.last.text
