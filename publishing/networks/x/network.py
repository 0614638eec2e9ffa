from collections.abc import Mapping

from publishing.networks.base import Account, Field, Network
from publishing.networks.x.publisher import XPublisher
from publishing.networks.x.rules import XRules
from tenants.context import X_KEYS, Context
from tenants.models import connections

_HELP = ("The app’s API key.", "Its secret.", "The account’s access token, for reading and writing.", "Its secret.")


class X(Network):
    key = connections.X
    fields = tuple(Field(name, help, is_secret=True) for name, help in zip(X_KEYS, _HELP, strict=True))
    rules = XRules
    publisher = XPublisher
    address_setting = "X_API_URL"

    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        me = context.x_with(values).me()
        return Account(str(me.id), me.handle, limits={"is_premium": me.is_premium}, secrets=dict(values))
