"""What a model's server costs, when it reports only tokens."""

from decimal import Decimal
from ipaddress import ip_address

import pytest
from django.core.management import CommandError

from contentbot.checks import check_settings
from tenants.billing import ledger
from tenants.clients.llm.prices import Price
from tenants.clients.web import addresses
from tenants.clients.web.guarded import GuardedClient
from tenants.errors import InvalidInput
from tenants.models import Charge
from tests.support.people import key_lines, run_bot
from twitter.models import Item

OPENAI = "https://api.openai.com/v1"
UNKNOWN = "https://models.example/v1"
ASKED = "is not known"


@pytest.fixture(autouse=True)
def providers(sb, monkeypatch):
    """The stand-in answers for two public addresses."""
    send, resolve = GuardedClient.send, addresses.resolve

    def send_to_sandbox(self, method, url, **options):
        for public in (OPENAI, UNKNOWN):
            url = url.replace(public, sb.openai.base_url)
        return send(self, method, url, **options)

    public = ip_address("192.0.2.1")
    monkeypatch.setattr(GuardedClient, "send", send_to_sandbox)
    monkeypatch.setattr(addresses, "resolve", lambda host: [public] if host == "models.example" else resolve(host))
    monkeypatch.setattr(addresses, "is_public", lambda address: address == public)


def connect(sb, person, url, name, **more):
    sb.openai.model = name
    given = {"MODEL_URL": url, "MODEL_NAME": name, "MODEL_KEY": sb.openai.issue_key(), **more}
    return person.run("add_user", stdin=key_lines(given))


def charges(person):
    return Charge.objects.for_chat(person.id).filter(service="model")


def is_counted_at(person, dollars_in, dollars_out):
    price = Price(Decimal(dollars_in), Decimal(dollars_out))
    rows = list(charges(person))
    return rows and all(row.dollars == price.of(row.tokens - row.tokens_out, row.tokens_out) for row in rows)


@pytest.fixture
def read_one(sb, clock):
    feed = sb.web.feed("/feed.xml")
    watchers = set()

    def read(person):
        if person.id not in watchers:
            watchers.add(person.id)
            person.run("watch", feed.url)
        clock.advance(hours=2)
        feed.add(f"News {len(sb.requests)}", f"Story {len(sb.requests)} [score 8]")
        person.cycle()
        return Item.objects.for_chat(person.id).latest("pk").score

    return read


@pytest.mark.slow
def test_a_listed_model_is_counted_at_its_price_and_stops_at_the_budget(sb, ada, bob, read_one):
    connect(sb, ada, OPENAI, "gpt-4o-mini")
    assert read_one(ada) == 8 and is_counted_at(ada, "0.15", "0.60") and not ada.told(ASKED)

    # As release 2 left it.
    charges(ada).update(dollars=0)
    ada.tenant.change(budget=0)
    sb.requests.clear()

    assert read_one(ada) is None and not sb.calls("openai") and "budget is used up" in ada.last.text
    assert not charges(bob)


def test_the_same_name_on_a_private_server_is_free(sb, ada, read_one):
    connect(sb, ada, sb.openai.base_url, "gpt-4o-mini")
    ada.tenant.change(budget=0)

    assert read_one(ada) == 8 and is_counted_at(ada, 0, 0) and not ada.told(ASKED)


@pytest.mark.slow
def test_an_unknown_price_is_asked_for_once_and_guessed_high_until_it_is_given(sb, ada, bob, read_one):
    for step in ("/settings", "Model", "My own server"):
        ada.say(step) if step.startswith("/") else ada.press(step)
    for answer in (UNKNOWN, sb.openai.model, sb.openai.issue_key()):
        ada.say(answer)
    assert len(ada.told(ASKED)) == 1
    assert read_one(ada) == 8 and is_counted_at(ada, 5, 25) and len(ada.told(ASKED)) == 1
    assert "a high guess" in ada.say("/spend").text

    ada.press("Set the model’s price")
    assert "such as 0.15/0.60" in ada.say("cheap").text
    assert "$0.20 for a million tokens in and $1.00 out" in ada.say("$0.20, $1").text

    assert read_one(ada) == 8 and is_counted_at(ada, "0.2", 1)
    assert ASKED not in ada.say("/status").text and not bob.told(ASKED)


@pytest.mark.slow
def test_a_model_from_before_prices_is_asked_about_and_can_be_called_free(sb, ada, read_one):
    connect(sb, ada, UNKNOWN, "house-model", MODEL_PRICE="0")
    ada.tenant.change(model_price="", budget=Decimal("0.01"))
    while read_one(ada) == 8:
        assert charges(ada).count() < 10
    assert len(ada.told(ASKED)) == 1

    ada.press("Set its price")
    ada.say("free")

    assert read_one(ada) == 8 and ledger.total(charges(ada)) == 0


def test_add_user_says_what_is_missing_and_a_price_stays_with_its_model(sb, ada):
    assert "again with MODEL_PRICE" in connect(sb, ada, UNKNOWN, "small")
    with pytest.raises(CommandError, match="A price is dollars"):
        ada.run("add_user", stdin="MODEL_PRICE=-1/2")

    assert ASKED not in ada.run("add_user", stdin="MODEL_PRICE=1 2") and is_counted_at(ada, 1, 2)
    assert ASKED not in connect(sb, ada, UNKNOWN, "small")
    assert ASKED in connect(sb, ada, UNKNOWN, "large")


@pytest.mark.slow
def test_the_operator_is_asked_for_the_shared_models_price_and_caps_its_use(sb, ada, settings, read_one):
    settings.SHARED_MODEL_URL, settings.SHARED_MODEL_NAME = UNKNOWN, sb.openai.model
    settings.SHARED_MODEL_KEY = sb.openai.issue_key()
    ada.tenant.change(model_choice="shared")
    assert "Set SHARED_MODEL_PRICE" in check_settings()[0].msg
    assert read_one(ada) == 8 and is_counted_at(ada, 5, 25) and "models.example" not in str(ada.chat.transcript)

    settings.SHARED_MODEL_PRICE = "100/100"
    assert not check_settings() and read_one(ada) == 8 and ASKED not in ada.say("/status").text

    settings.SHARED_MODEL_CAP = Decimal("0.01")
    sb.requests.clear()
    ada.press("1 Draft")
    run_bot()
    assert "$0.01 a month of the shared model" in ada.last.text and not sb.calls("openai")


@pytest.mark.parametrize("text", ["0.15/0.6", "0,15 0,60", "$0.15, $0.60", "0.15,0.60", ".15 in and .6 out"])
def test_a_price_is_read_as_people_type_it(text):
    assert Price.parse(text) == Price(Decimal("0.15"), Decimal("0.6"))


@pytest.mark.parametrize("text", ["", "0,15", "3", "1 2 3", "1e3 2", "nan/nan", "99999/1"])
def test_what_is_not_two_prices_is_refused(text):
    with pytest.raises(InvalidInput):
        Price.parse(text)


@pytest.mark.slow
def test_the_admin_says_what_is_missing_and_takes_the_price(sb, ada, admin_client):
    page = f"/admin/tenants/tenant/{ada.id}/keys/"
    server = {"MODEL_URL": UNKNOWN, "MODEL_NAME": sb.openai.model, "MODEL_KEY": sb.openai.issue_key()}

    assert "Set MODEL_PRICE" in admin_client.post(page, server, follow=True).text
    assert ASKED not in admin_client.post(page, {"MODEL_PRICE": "1/2"}, follow=True).text
    assert is_counted_at(ada, 1, 2)
