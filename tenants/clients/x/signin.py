"""Sign in with X by PIN, on the operator's app."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests_oauthlib.oauth1_session import OAuth1Session, TokenRequestDenied

from tenants.clients.errors import Refused, TryLater
from tenants.clients.web import http

Token = tuple[str, str]


@dataclass(frozen=True, repr=False)
class SignIn:
    app_key: str
    app_secret: str
    base_url: str
    timeout: float

    def begin(self) -> Token:
        refusal = "X does not accept this bot's app keys. Tell its operator."
        with self._session(refusal=refusal, callback_uri="oob") as x:
            return _token(x.fetch_request_token(f"{self.base_url}/oauth/request_token", timeout=self.timeout))

    def page_url(self, request: Token) -> str:
        return OAuth1Session(self.app_key).authorization_url(f"{self.base_url}/oauth/authorize", request[0])

    def finish(self, request: Token, pin: str) -> Token:
        with self._session(*request, refusal="X did not accept that PIN. It may be mistyped, used or too old.") as x:
            return _token(x.fetch_access_token(f"{self.base_url}/oauth/access_token", pin, timeout=self.timeout))

    @contextmanager
    def _session(self, *token: str, refusal: str, **options: str) -> Iterator[OAuth1Session]:
        session = OAuth1Session(self.app_key, self.app_secret, *token, **options)
        session.mount(self.base_url, _OverOurTransport())
        # The library's errors quote X's answer, which may hold a token.
        try:
            yield session
        except TokenRequestDenied as denial:
            raise (TryLater("X is having trouble.") if denial.status_code == 429 else Refused(refusal)) from None
        except (KeyError, ValueError):
            raise TryLater("X sent an answer that could not be read.") from None


class _OverOurTransport(HTTPAdapter):
    """requests' own has no deadline for a whole reply, and no cap on its size."""

    def send(self, request: PreparedRequest, *_: Any, **options: Any) -> Response:
        signature = {"Authorization": request.headers["Authorization"]}
        reply = http.send("X", "POST", str(request.url), timeout=options["timeout"], headers=signature)
        response = Response()
        response.status_code, response.raw, response.encoding = reply.status_code, io.BytesIO(reply.content), "utf-8"
        return response


def _token(granted: dict[str, str]) -> Token:
    return granted["oauth_token"], granted["oauth_token_secret"]
