"""One tenant, with their keys decrypted and their clients built."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from django.conf import settings
from django.db.models import QuerySet

from tenants import ledger, precompiled
from tenants.clients.deadline import Deadline
from tenants.clients.errors import NeedsUser, Reason
from tenants.clients.gemini import GeminiClient
from tenants.clients.guarded import GuardedClient
from tenants.clients.heygen import HeyGenClient
from tenants.clients.meter import Meter
from tenants.clients.x.client import XClient
from tenants.clients.x.session import XSession
from tenants.clients.x.signing import XKeys
from tenants.encryption import unseal
from tenants.models import Credential, Tenant
from tenants.users import find_user

X_APP_KEYS = ("X_API_KEY", "X_API_SECRET")
X_TOKEN_KEYS = ("X_ACCESS_TOKEN", "X_ACCESS_SECRET")
X_KEYS = X_APP_KEYS + X_TOKEN_KEYS
GEMINI_KEY = "GEMINI_API_KEY"
HEYGEN_KEY = "HEYGEN_API_KEY"
KEY_NAMES = (*X_KEYS, GEMINI_KEY, HEYGEN_KEY)

X_NOT_CONNECTED = "X is not connected. Connect it in /settings."

# A model takes longer to answer than an ordinary API.
GEMINI_TIMEOUT_FACTOR = 3


class Context:
    def __init__(self, tenant: Tenant, sealed_keys: dict[str, str], *, seconds: float) -> None:
        self.tenant = tenant
        self.chat_id = tenant.chat_id
        self.deadline = Deadline(seconds)
        self._sealed_keys = sealed_keys
        self._meter = Meter()

    @property
    def x_user_id(self) -> int:
        if self.tenant.x_user_id is None:
            raise NeedsUser(X_NOT_CONNECTED, Reason.X_KEYS)
        return self.tenant.x_user_id

    @cached_property
    def x(self) -> XClient:
        missing = NeedsUser(X_NOT_CONNECTED, Reason.X_KEYS)
        if not self.tenant.on_operator_app:
            app = [self._key(name, missing) for name in X_APP_KEYS]
        elif settings.X_APP_KEY and settings.X_APP_SECRET:
            app = [settings.X_APP_KEY, settings.X_APP_SECRET]
        else:
            raise missing
        session = XSession(
            XKeys(*app, *(self._key(name, missing) for name in X_TOKEN_KEYS)),
            base_url=settings.X_API_URL,
            timeout=settings.HTTP_TIMEOUT_SECONDS,
            deadline=self.deadline,
            meter=self._meter,
        )
        return XClient(session, app_owner_id=None if self.tenant.on_operator_app else self.tenant.x_user_id)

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
            timeout=settings.HTTP_TIMEOUT_SECONDS,
            deadline=self.deadline,
        )

    def web(self, *trusted: str) -> GuardedClient:
        """A client for addresses that others choose. `trusted` are addresses from the operator's settings."""
        return GuardedClient(
            allowed=settings.ALLOW_PRIVATE_HOSTS,
            trusted=trusted,
            timeout=settings.HTTP_TIMEOUT_SECONDS,
            deadline=self.deadline,
        )

    def record_spend(self) -> None:
        ledger.record(self.chat_id, list(self._meter.drain()))

    def _key(self, name: str, missing: NeedsUser) -> str:
        if name not in self._sealed_keys:
            raise missing
        return unseal(self._sealed_keys[name], chat_id=self.chat_id, name=name)


@contextmanager
def open_context(chat_id: int, *, seconds: float = 120) -> Iterator[Context]:
    credentials = _credentials_with_tenant(chat_id)
    tenant = credentials[0].chat if credentials else find_user(chat_id)
    context = Context(tenant, {credential.name: credential.sealed for credential in credentials}, seconds=seconds)
    try:
        yield context
    finally:
        context.record_spend()


@precompiled.select
def _credentials_with_tenant(chat_id: int) -> QuerySet[Credential]:
    """One query, so that the keys always belong to the X account that the tenant row names."""
    return Credential.objects.for_chat(chat_id).select_related("chat")
