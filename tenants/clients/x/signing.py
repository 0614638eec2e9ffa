"""OAuth 1.0a signatures."""

from dataclasses import dataclass
from urllib.parse import urlencode

from oauthlib import oauth1


@dataclass(frozen=True, repr=False)
class XKeys:
    api_key: str
    api_secret: str
    access_token: str
    access_secret: str


class Signer:
    def __init__(self, keys: XKeys, base_url: str) -> None:
        self._client = oauth1.Client(keys.api_key, keys.api_secret, keys.access_token, keys.access_secret)
        self._base_url = base_url

    def authorization(self, method: str, path: str, query: list[tuple[str, str]]) -> str:
        """The header. JSON and multipart bodies are not part of a signature."""
        _, headers, _ = self._client.sign(f"{self._base_url}{path}?{urlencode(query)}", method)
        return headers["Authorization"]
