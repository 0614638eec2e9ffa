"""OAuth 1.0a signatures from oauthlib's parts. Its `Client.sign` parses back what it writes, at four times the cost."""

import secrets
import time
from dataclasses import dataclass

from oauthlib import oauth1
from oauthlib.oauth1.rfc5849 import signature, utils


@dataclass(frozen=True, repr=False)
class XKeys:
    api_key: str
    api_secret: str
    access_token: str
    access_secret: str


class Signer:
    def __init__(self, keys: XKeys, base_url: str) -> None:
        self._client = oauth1.Client(keys.api_key, keys.api_secret, keys.access_token, keys.access_secret)
        self._origin = signature.base_string_uri(base_url).rstrip("/")
        self._constant = [
            ("oauth_consumer_key", keys.api_key),
            ("oauth_token", keys.access_token),
            ("oauth_signature_method", "HMAC-SHA1"),
            ("oauth_version", "1.0"),
        ]

    def authorization(self, method: str, path: str, query: list[tuple[str, str]]) -> str:
        """The header. JSON and multipart bodies are not part of a signature."""
        oauth = [*self._constant, ("oauth_nonce", secrets.token_hex(16)), ("oauth_timestamp", str(int(time.time())))]
        parameters = signature.normalize_parameters(query + oauth)
        text = signature.signature_base_string(method, self._origin + path, parameters)
        oauth.append(("oauth_signature", signature.sign_hmac_sha1_with_client(text, self._client)))
        return "OAuth " + ", ".join(f'{name}="{utils.escape(value)}"' for name, value in oauth)
