"""The user, their accounts and their spend."""

from contentbot.api import outputs
from contentbot.api.models import ApiToken
from publishing.accounts.addressing import account_name
from publishing.networks import rules_of
from publishing.results.spending import spending_of
from publishing.schedule.scheduling import next_slot
from tenants.connections import Accounts


def me(token: ApiToken) -> outputs.Me:
    user = token.chat
    return outputs.Me(
        name=user.name,
        timezone=user.timezone,
        paused=not user.is_working,
        next_slot=next_slot(user).at,
        token=outputs.Token(label=token.label, can_schedule=token.can_schedule),
    )


def accounts(token: ApiToken) -> list[outputs.Account]:
    own = Accounts(token.chat)
    return [
        outputs.Account(
            name=account_name(connection),
            network=connection.network,
            handle=connection.handle,
            is_default=connection in own.default,
            max_length=rules_of(connection).limit,
        )
        for connection in own.connected
    ]


def spend(token: ApiToken) -> outputs.Spend:
    month = spending_of(token.chat)
    dollars = {"budget": month.limit, "spent": month.total, "held_back": month.held_back, "projected": month.projected}
    dollars["left"] = month.limit - min(month.limit, month.total + month.held_back)
    return outputs.Spend(**{name: float(round(amount, 4)) for name, amount in dollars.items()})


def overview(token: ApiToken) -> outputs.Overview:
    return outputs.Overview(**dict(me(token)), accounts=accounts(token), spend=spend(token))
