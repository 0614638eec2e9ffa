"""One tenant, with their keys decrypted and their clients built."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from decimal import Decimal
from functools import cached_property  # noqa: TID251 - a job's threads share one client, and building it never waits
from hashlib import sha256

from django.conf import settings
from django.utils import timezone

from tenants.actors import current_actor
from tenants.billing.budget import (
    UNPRICED,
    OverBudget,
    ask_for_price,
    can_pay_model,
    require_shared_model_within_cap,
    tariff_of,
)
from tenants.clients.errors import NeedsUser, Reason, TryLater
from tenants.clients.github import GitHubClient
from tenants.clients.heygen import HeyGenClient
from tenants.clients.llm.capacity import Capacity
from tenants.clients.llm.gemini import GeminiClient, GeminiModel, start_loading
from tenants.clients.llm.model import Model
from tenants.clients.llm.openai.client import OpenAIModel
from tenants.clients.llm.openai.failures import Server
from tenants.clients.meter import Meter
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient
from tenants.clients.x.client import XClient
from tenants.clients.x.session import XSession
from tenants.connections import open_secrets
from tenants.erasing import record_even_if_erased, unless_erased
from tenants.errors import Forbidden
from tenants.keys.encryption import unseal
from tenants.llm.supervision import SupervisedModel
from tenants.models import Connection, Credential, Role, Tenant
from tenants.problems import clear_problems, forget_problems
from tenants.users import UnknownUser, find_user

X_APP_KEYS = ("X_API_KEY", "X_API_SECRET")
X_TOKEN_KEYS = ("X_ACCESS_TOKEN", "X_ACCESS_SECRET")
X_KEYS = X_APP_KEYS + X_TOKEN_KEYS
GEMINI_KEY = "GEMINI_API_KEY"
HEYGEN_KEY = "HEYGEN_API_KEY"
GITHUB_KEY = "GITHUB_TOKEN"
KEY_NAMES = (*X_KEYS, GEMINI_KEY, HEYGEN_KEY, GITHUB_KEY)
MODEL_URL, MODEL_NAME, MODEL_KEY, MODEL_PRICE = MODEL_FIELDS = ("MODEL_URL", "MODEL_NAME", "MODEL_KEY", "MODEL_PRICE")

X_NOT_CONNECTED = "X is not connected. Connect it in /settings."
_ADD_A_MODEL = "Add one in /settings, under Model."

# A model takes longer to answer than an ordinary API.
GEMINI_TIMEOUT_FACTOR = 3
_SERVER_TIMEOUT_FACTOR = 9
_GEMINI_CALLS_AT_ONCE = 4
_MOST_THAT_THOSE_COST = Decimal("0.50")


class Stopped(UnknownUser):
    """The user was erased or disabled while this job ran, or stopped the work that runs unasked."""


class Context:
    """A job that `is_unasked` ends when its user stops. It leaves `held_back` of the budget unspent on the model."""

    def __init__(
        self, tenant: Tenant, sealed_keys: dict[str, str], *, seconds: float, is_unasked: bool = False
    ) -> None:
        self.is_unasked = is_unasked
        self.held_back = Decimal(0)
        # A cycle turns this off for a user with no problem or stall on record, and its steps then look for none.
        self.is_troubled = True
        self.tenant = tenant
        self.chat_id = tenant.chat_id
        self.started_at = timezone.now()
        self.previous_cycle_at = tenant.last_cycle_at
        self.deadline = Deadline(seconds)
        self._sealed_keys = sealed_keys
        self.reader_credentials: list[Credential] = []
        # By id, those that have secrets, as they were when the job began.
        self.accounts_at_start: dict[int, Connection] = {}
        self._meter = Meter()
        self._x_clients: dict[object, XClient] = {}
        self._capacity_as_read: dict[str, object] = {}
        self._was_price_guessed: bool | None = None  # for the last answer of a server

    @cached_property
    def x(self) -> XClient:
        """The client that reads."""
        if not (reader := self.tenant.x_reader):
            raise NeedsUser(X_NOT_CONNECTED, Reason.X_KEYS)
        return self.x_with(open_secrets(self.reader_credentials), x_user_id=reader.x_user_id)

    def x_with(self, keys: Mapping[str, str], *, x_user_id: int | None = None) -> XClient:
        """A client for one of the user's X accounts. A token with no app keys is one for the operator's app."""
        if X_APP_KEYS[0] not in keys:
            # Only a user who is under the operator's cap may spend there.
            if not (self.tenant.on_operator_app and settings.X_APP_KEY and settings.X_APP_SECRET):
                raise NeedsUser(X_NOT_CONNECTED, Reason.X_KEYS)
            keys, x_user_id = {"X_API_KEY": settings.X_APP_KEY, "X_API_SECRET": settings.X_APP_SECRET, **keys}, None
        if not keys.keys() >= set(X_KEYS):
            raise NeedsUser(X_NOT_CONNECTED, Reason.X_KEYS)
        values = tuple(keys[name] for name in X_KEYS)
        if (values, x_user_id) not in self._x_clients:
            session = XSession(
                values,
                base_url=settings.X_API_URL,
                timeout=settings.HTTP_TIMEOUT_SECONDS,
                deadline=self.deadline,
                meter=self._meter,
            )
            self._x_clients[values, x_user_id] = XClient(session, app_owner_id=x_user_id)
        return self._x_clients[values, x_user_id]

    @property
    def has_model(self) -> bool:
        match self.tenant.model_choice:
            case Tenant.ModelChoice.GEMINI:
                return GEMINI_KEY in self._sealed_keys
            case Tenant.ModelChoice.OWN:
                return bool(self.tenant.model_url)
            case Tenant.ModelChoice.SHARED:
                return bool(settings.SHARED_MODEL_URL and settings.SHARED_MODEL_NAME)
        return False

    @property
    def has_slow_model(self) -> bool:
        return self._capacity.is_slow

    @cached_property
    def model(self) -> SupervisedModel:
        """The one that the user chose, and never another in its place."""
        return SupervisedModel(self._chosen_model(), permit=self._permit_model_call)

    def expect_model_call(self) -> None:
        if self.tenant.model_choice == Tenant.ModelChoice.GEMINI and self.has_model:
            start_loading()

    def model_calls_at_once(self) -> int:
        """Several only for Gemini, as a server may be one small machine, and only while the budget is in no danger."""
        is_gemini = self.tenant.model_choice == Tenant.ModelChoice.GEMINI
        has_room = is_gemini and can_pay_model(self.tenant, held_back=self.held_back + _MOST_THAT_THOSE_COST)
        return _GEMINI_CALLS_AT_ONCE if has_room else 1

    def try_model(self, trial: Callable[[Model], None]) -> None:
        """Give the model its first work. The user may not be saved yet."""
        require_shared_model_within_cap(self.tenant)
        pace = self._capacity.pace
        trial(self._chosen_model())
        # One short post, to a model that may still be loading, says little about its speed.
        self._capacity.pace = pace

    def _chosen_model(self) -> Model:
        choice = self.tenant.model_choice
        if not self.has_model:
            lacking = {"gemini": "There is no Gemini key or other model.", "shared": "The shared model is gone."}
            raise NeedsUser(f"{lacking.get(choice, 'That needs a model.')} {_ADD_A_MODEL}", Reason.MODEL_MISSING)
        if choice == Tenant.ModelChoice.GEMINI:
            return GeminiModel(
                self.gemini,
                scoring=settings.GEMINI_SCORING_MODEL,
                drafting=settings.GEMINI_DRAFTING_MODEL,
                drawing=settings.GEMINI_IMAGE_MODEL,
            )
        if choice == Tenant.ModelChoice.SHARED:
            key, web = settings.SHARED_MODEL_KEY, self.web(settings.SHARED_MODEL_URL)
            name, advice = "The shared model", "Tell this bot’s operator, or choose another model in /settings."
        else:
            sealed = self._sealed_keys.get(MODEL_KEY)
            key, web = unseal(sealed, chat_id=self.chat_id, name=MODEL_KEY) if sealed else "", self.web()
            name, advice = "Your model", "Check its server, or change it in /settings, under Model."
        return OpenAIModel(
            Server(tariff_of(self.tenant), key=key, name=name, advice=advice),
            web=web,
            timeout=settings.HTTP_TIMEOUT_SECONDS * _SERVER_TIMEOUT_FACTOR,
            deadline=self.deadline,
            meter=self._meter,
            capacity=self._capacity,
        )

    @cached_property
    def gemini(self) -> GeminiClient:
        return GeminiClient(
            self._key(GEMINI_KEY, NeedsUser("There is no Gemini key. Add one in /settings.", Reason.GEMINI_KEY)),
            base_url=settings.GEMINI_API_URL,
            timeout=settings.HTTP_TIMEOUT_SECONDS * GEMINI_TIMEOUT_FACTOR,
            deadline=self.deadline,
            meter=self._meter,
        )

    @cached_property
    def heygen(self) -> HeyGenClient:
        return HeyGenClient(
            self._key(HEYGEN_KEY, NeedsUser("There is no HeyGen key. Add one in /settings.", Reason.HEYGEN_KEY)),
            base_url=settings.HEYGEN_API_URL,
            web=self.web(settings.HEYGEN_API_URL),
            timeout=settings.HTTP_TIMEOUT_SECONDS,
            deadline=self.deadline,
        )

    @property
    def has_github(self) -> bool:
        return GITHUB_KEY in self._sealed_keys

    @cached_property
    def github(self) -> GitHubClient:
        token = self._key(GITHUB_KEY, NeedsUser("There is no GitHub token. Add one in /settings.", Reason.GITHUB_KEY))
        return GitHubClient(token, base_url=settings.GITHUB_API_URL, web=self.web(settings.GITHUB_API_URL))

    def web(self, *trusted: str) -> GuardedClient:
        """A client for addresses that others choose. `trusted` are addresses from the operator's settings."""
        return GuardedClient(
            allowed=settings.ALLOW_PRIVATE_HOSTS,
            trusted=trusted,
            timeout=settings.HTTP_TIMEOUT_SECONDS,
            deadline=self.deadline,
        )

    def check_wanted(self) -> None:
        """Raise `Stopped` if the job should end, and bring what `tenant` may spend up to date."""
        users = Tenant.objects.working() if self.is_unasked else Tenant.objects.all()
        # The operator may start a job for a user who is disabled already.
        users = users.filter(is_active=True) if self.tenant.is_active else users
        if not (limits := list(users.filter(pk=self.chat_id).values_list("budget", "budget_cap", "pays_for_numbers"))):
            raise Stopped(f"The user with chat id {self.chat_id} has stopped or left.")
        self.tenant.budget, self.tenant.budget_cap, self.tenant.pays_for_numbers = limits[0]

    def clear_problems(self, *, activity: str) -> None:
        if self.is_troubled:
            clear_problems(self.chat_id, activity=activity)

    def record_spend(self) -> None:
        usage = list(self._meter.drain())
        record_even_if_erased(self.tenant, usage)
        if answers := [used for used in usage if used.service == "model" and not used.is_estimate]:
            self._was_price_guessed = answers[-1].is_guessed

    def close(self) -> None:
        """Write down what was spent, and what was learned about the model."""
        self.record_spend()
        if self._capacity_as_read and (learned := asdict(self._capacity)) != self._capacity_as_read:
            same_choice = Tenant.objects.filter(pk=self.chat_id, model_choice=self.tenant.model_choice)
            same_choice.update(model_capacity={"of": self._model_digest, "learned": learned})
        if self._was_price_guessed or (self._was_price_guessed is False and self.is_troubled):
            self._settle_price()

    def _settle_price(self) -> None:
        """Ask for the model's price, or stop asking, unless they gave it or left the model while this job ran."""
        as_used = {name: getattr(self.tenant, name) for name in ("model_choice", "model_name", "model_price")}
        if not Tenant.objects.filter(pk=self.chat_id, **as_used).exists():
            return
        with unless_erased(self.chat_id):
            if self._was_price_guessed:
                ask_for_price(self.tenant)
            else:
                forget_problems(self.chat_id, activity=UNPRICED)

    def _permit_model_call(self, expected_seconds: float) -> None:
        self.record_spend()
        self.check_wanted()
        if self.is_unasked and not can_pay_model(self.tenant, held_back=self.held_back):
            raise OverBudget
        if not current_actor().has(Role.OWNER) and not can_pay_model(self.tenant):
            raise Forbidden("The team’s budget is used up. Only an owner can go past it, or raise it in /settings.")
        require_shared_model_within_cap(self.tenant)
        if self.is_unasked and self.deadline.remaining < expected_seconds:
            # A call that is cut short is still billed.
            raise TryLater("Time ran out; the rest is left for next time.", Reason.OUT_OF_TIME)

    @property
    def _model_digest(self) -> str:
        """Tells one model from another, without putting the operator's address in a user's export."""
        tariff = tariff_of(self.tenant)
        return sha256(f"{tariff.url} {tariff.model}".encode()).hexdigest()[:16]

    @cached_property
    def _capacity(self) -> Capacity:
        stored = self.tenant.model_capacity
        capacity = Capacity(**stored["learned"]) if stored and stored["of"] == self._model_digest else Capacity()
        self._capacity_as_read = asdict(capacity)
        capacity.forget_if_old()
        return capacity

    def _key(self, name: str, missing: NeedsUser) -> str:
        if name not in self._sealed_keys:
            raise missing
        return unseal(self._sealed_keys[name], chat_id=self.chat_id, name=name)


@contextmanager
def open_context(chat_id: int, *, seconds: float = 120, is_unasked: bool = False) -> Iterator[Context]:
    # One query, so that the reader and its keys belong together.
    credentials = list(Credential.objects.for_chat(chat_id).select_related("chat", "connection"))
    tenant = credentials[0].chat if credentials else find_user(chat_id)
    sealed_keys = {credential.name: credential.sealed for credential in credentials}
    context = Context(tenant, sealed_keys, seconds=seconds, is_unasked=is_unasked)
    for credential in credentials:
        if account := credential.connection:
            context.accounts_at_start[account.pk] = account
        if account and account.is_reader:
            tenant.x_reader = account
            context.reader_credentials.append(credential)
    try:
        yield context
    finally:
        context.close()
