"""Choosing the model that scores and drafts for a user. It is tried first, and a failure changes nothing."""

from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from tenants.billing import ledger
from tenants.billing.budget import UNPRICED
from tenants.clients.errors import Refused
from tenants.clients.llm.gemini import GeminiModel
from tenants.clients.llm.model import Model
from tenants.clients.llm.openai.client import OpenAIModel
from tenants.clients.llm.prices import Price
from tenants.clients.web.guarded import parse_address
from tenants.context import GEMINI_KEY, MODEL_KEY, MODEL_NAME, MODEL_PRICE, MODEL_URL, Context, open_context
from tenants.errors import InvalidInput
from tenants.keys.encryption import seal
from tenants.models import Credential, Tenant
from tenants.problems import forget_problems, service_problems

CHECK_SECONDS = 150
MAX_ADDRESS = 500
MAX_NAME = 200

Choice = Tenant.ModelChoice
# Gives a model real work, and raises unless it does it.
Trial = Callable[[Model], None]


def has_shared_model() -> bool:
    return bool(settings.SHARED_MODEL_URL and settings.SHARED_MODEL_NAME)


def has_model(tenant: Tenant) -> bool:
    """`Context.has_model`, for where there is no context."""
    return Context(tenant, _sealed_keys(tenant.chat_id, GEMINI_KEY), seconds=0).has_model


def takes_attachments(tenant: Tenant) -> bool:
    """Whether the kind of model that they chose looks at pictures and listens to speech."""
    return (GeminiModel if tenant.model_choice == Choice.GEMINI else OpenAIModel).takes_attachments


def choose_model(chat_id: int, choice: str, *, try_out: Trial) -> None:
    """Switch to a model that needs nothing typed. The keys and the address of the others are kept."""
    with open_context(chat_id, seconds=CHECK_SECONDS) as trial:
        trial.tenant.model_choice, trial.tenant.model_capacity = choice, {}
        if choice == Choice.GEMINI:
            trial.gemini.check(settings.GEMINI_SCORING_MODEL)
        elif choice != Choice.NONE:
            trial.try_model(try_out)
        with transaction.atomic():
            record_choice(trial.tenant, choice)


def record_choice(tenant: Tenant, choice: str) -> None:
    tenant.change(model_choice=choice, model_capacity={})
    of_a_model = Q(reason__startswith="gemini_") | Q(reason__startswith="model_")
    service_problems(tenant.chat_id).filter(of_a_model).delete()


@transaction.atomic
def set_price(tenant: Tenant, text: str) -> None:
    """Of their own server's model."""
    price = Price.parse(text)
    tenant.change(model_price=str(price))
    ledger.replace_guesses(tenant.chat_id, tenant.model_name, price)
    if tenant.model_choice == Choice.OWN:
        forget_problems(tenant.chat_id, activity=UNPRICED)


def price_question(chat_id: int) -> str:
    """What the user has been told of a price that is not known, if they have."""
    problem = service_problems(chat_id).filter(reason=UNPRICED).first()
    return problem.message if problem else ""


class OwnServer:
    """A user's own server, from the values of `MODEL_FIELDS`. An empty key means that it needs none.

    What is left out stays as it was, unless the address is new: a stored key goes only where it was given for.
    A price belongs to one name at one address.
    """

    def __init__(self, chat_id: int, given: dict[str, str]) -> None:
        stored = Credential.objects.for_chat(chat_id).filter(name=MODEL_KEY).select_related("chat").first()
        before = stored.chat if stored else Tenant.objects.filter(pk=chat_id).first() or Tenant()
        url = clean_address(given[MODEL_URL]) if MODEL_URL in given else before.model_url
        is_same = url == before.model_url
        name = given.get(MODEL_NAME, before.model_name if is_same else "")
        if missing := [label for label, value in ((MODEL_URL, url), (MODEL_NAME, name)) if not value]:
            raise InvalidInput(f"A model needs its address and its name together. Missing: {', '.join(missing)}.")
        self._sealed = {MODEL_KEY: stored.sealed} if stored and is_same and MODEL_KEY not in given else {}
        if given.get(MODEL_KEY):
            self._sealed = {MODEL_KEY: seal(given[MODEL_KEY], chat_id=chat_id, name=MODEL_KEY)}
        tenant = Tenant(chat_id=chat_id, model_choice=Choice.OWN, model_url=url, model_name=clean_name(name))
        if MODEL_PRICE in given:
            tenant.model_price = str(Price.parse(given[MODEL_PRICE]))
        elif is_same and tenant.model_name == before.model_name:
            tenant.model_price = before.model_price
        self._trial = Context(tenant, self._sealed, seconds=CHECK_SECONDS)

    def check(self, try_out: Trial) -> None:
        try:
            self._trial.try_model(try_out)
        finally:
            # An answer that is of no use is billed too.
            if Tenant.objects.filter(pk=self._trial.chat_id).exists():
                self._trial.record_spend()

    def save(self, tenant: Tenant) -> None:
        """Call it in a transaction, so that the address and its key change together."""
        tried = self._trial.tenant
        tenant.change(model_url=tried.model_url, model_name=tried.model_name, model_price="")
        record_choice(tenant, Choice.OWN)
        if tried.model_price:
            set_price(tenant, tried.model_price)
        credentials = Credential.objects.for_chat(tenant.chat_id)
        credentials.filter(name=MODEL_KEY).delete()
        for name, sealed in self._sealed.items():
            credentials.create(name=name, sealed=sealed)
        self._trial.close()


def clean_address(text: str) -> str:
    url = text.strip().rstrip("/").removesuffix("/chat/completions")
    if len(url) > MAX_ADDRESS or len(url.split()) != 1:
        raise InvalidInput("That is not an address. One looks like https://api.openai.com/v1.")
    try:
        parse_address(url)
    except Refused as error:
        raise InvalidInput(str(error)) from None
    if urlsplit(url).query or urlsplit(url).fragment or url.endswith(("?", "#")):
        raise InvalidInput("A model’s address has no ? or # in it. A key is given separately.")
    return url


def clean_name(text: str) -> str:
    name = text.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable() or " " in name:
        raise InvalidInput(f"A model’s name has no spaces and at most {MAX_NAME} characters, such as llama3.2.")
    return name


def _sealed_keys(chat_id: int, name: str) -> dict[str, str]:
    return dict(Credential.objects.for_chat(chat_id).filter(name=name).values_list("name", "sealed"))
