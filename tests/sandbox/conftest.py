import httpx
import pytest
from oauthlib.oauth1 import Client

from contentbot.sandbox import Sandbox


@pytest.fixture
def sb():
    with Sandbox() as sandbox:
        yield sandbox
    assert not sandbox.crashes


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False) as client:
        yield client


class XCaller:
    """Signs with oauthlib, which shares nothing with the sandbox's verifier."""

    def __init__(self, sb, http, keys):
        self.keys, self.user = keys, keys.user
        self._url, self._http = sb.x.url, http

    def sign(self, method, path, params=None, **body):
        request = self._http.build_request(method, self._url + path, params=params, **body)
        signer = Client(self.keys.api_key, self.keys.api_secret, self.keys.access_token, self.keys.access_secret)
        request.headers["Authorization"] = signer.sign(str(request.url), method)[1]["Authorization"]
        return request

    def get(self, path, params=None):
        return self._http.send(self.sign("GET", path, params))

    def post(self, path, **body):
        return self._http.send(self.sign("POST", path, **body))

    def tweet(self, text, **fields):
        return self.post("/2/tweets", json={"text": text, **fields})

    def timeline(self, user, params=None):
        return self.get(f"/2/users/{user.id}/tweets", params).json()


@pytest.fixture
def ada(sb, http):
    return XCaller(sb, http, sb.x.issue_keys(sb.x.add_user("ada")))


@pytest.fixture
def bot(sb, http):
    """Calls a Bot API method and returns the parsed answer."""

    def call(method, files=None, **values):
        body = {"data": values, "files": files} if files else {"json": values}
        return http.post(f"{sb.telegram.url}/bot{sb.telegram.token}/{method}", **body).json()

    return call
