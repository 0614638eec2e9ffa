"""Sign in with X by PIN, on the operator's app."""

from dataclasses import dataclass
from urllib.parse import parse_qsl

from oauthlib import oauth1

from tenants.clients import http
from tenants.clients.errors import Refused, TryLater

Token = tuple[str, str]


@dataclass(frozen=True, repr=False)
class SignIn:
    app_key: str
    app_secret: str
    base_url: str
    timeout: float

    def begin(self) -> Token:
        signer = oauth1.Client(self.app_key, self.app_secret, callback_uri="oob")
        return self._token("request_token", signer, refusal="X does not accept this bot's app keys. Tell its operator.")

    def page_url(self, request: Token) -> str:
        return f"{self.base_url}/oauth/authorize?oauth_token={request[0]}"

    def finish(self, request: Token, pin: str) -> Token:
        signer = oauth1.Client(self.app_key, self.app_secret, *request, verifier=pin)
        refusal = "X did not accept that PIN. It may be mistyped, used or too old."
        return self._token("access_token", signer, refusal=refusal)

    def _token(self, kind: str, signer: oauth1.Client, *, refusal: str) -> Token:
        url, headers, _ = signer.sign(f"{self.base_url}/oauth/{kind}", "POST")
        with http.connection("X") as client:
            response = client.post(url, headers=headers, timeout=self.timeout)
        if response.is_server_error or response.status_code == 429:
            raise TryLater("X is having trouble.")
        if response.is_client_error:
            raise Refused(refusal)
        granted = dict(parse_qsl(response.text))
        try:
            return granted["oauth_token"], granted["oauth_token_secret"]
        except KeyError:
            raise TryLater("X could not be reached.") from None
