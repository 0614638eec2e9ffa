"""Sign in with X by PIN, on the operator's app."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from requests import RequestException
from requests_oauthlib import OAuth1Session
from requests_oauthlib.oauth1_session import TokenRequestDenied

from tenants.clients.errors import Refused, TryLater
from tenants.clients.http import waiting

Token = tuple[str, str]


@dataclass(frozen=True, repr=False)
class SignIn:
    app_key: str
    app_secret: str
    base_url: str
    timeout: float

    def begin(self) -> Token:
        session = OAuth1Session(self.app_key, self.app_secret, callback_uri="oob")
        with session, _calling_x(refusal="X does not accept this bot's app keys. Tell its operator."):
            granted = session.fetch_request_token(f"{self.base_url}/oauth/request_token", timeout=self.timeout)
            return granted["oauth_token"], granted["oauth_token_secret"]

    def page_url(self, request: Token) -> str:
        return f"{self.base_url}/oauth/authorize?oauth_token={request[0]}"

    def finish(self, request: Token, pin: str) -> Token:
        session = OAuth1Session(self.app_key, self.app_secret, *request, verifier=pin)
        with session, _calling_x(refusal="X did not accept that PIN. It may be mistyped, used or too old."):
            granted = session.fetch_access_token(f"{self.base_url}/oauth/access_token", timeout=self.timeout)
            return granted["oauth_token"], granted["oauth_token_secret"]


@contextmanager
def _calling_x(*, refusal: str) -> Iterator[None]:
    # The library's errors quote X's answer, which holds tokens.
    try:
        with waiting():
            yield
    except TokenRequestDenied as denied:
        passing = denied.status_code >= 500 or denied.status_code == 429
        raise (TryLater("X is having trouble.") if passing else Refused(refusal)) from None
    except (RequestException, KeyError, ValueError):
        raise TryLater("X could not be reached.") from None
