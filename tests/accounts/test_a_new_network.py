"""A network that is only listed in NETWORKS can be connected in the chat, secret and all."""

from publishing.networks import NETWORKS
from publishing.networks.base import Account, Field, Network
from publishing.networks.by_hand.places import ThreadsRules
from tenants.connections import Accounts, read_secrets
from tenants.errors import InvalidInput
from tests.support.people import do


class Pigeon(Network):
    key, rules, publisher = "pigeon", ThreadsRules, None
    fields = (Field("LOFT", "Which loft?"), Field("RING", "What is on its ring?", is_secret=True))

    def identify(self, context, values):
        if values["RING"] != "right-ring":
            raise InvalidInput("No pigeon has that ring.")
        return Account("1", values["LOFT"], secrets={"RING": values["RING"]})


def test_it_is_offered_and_its_secret_is_deleted_and_sealed(ada, bob, monkeypatch):
    monkeypatch.setitem(NETWORKS, "pigeon", Pigeon())

    assert "No pigeon has that ring" in do(ada, ">/settings", "Where you post", "Pigeon", ">north", ">wrong-ring").text
    assert "Pigeon is connected as @north" in do(ada, ">north", ">right-ring").text

    assert read_secrets(Accounts(ada.tenant).connected[-1]) == {"RING": "right-ring"}
    assert not [each for each in ada.chat.transcript if "-ring" in each.text] and not bob.chat.messages
