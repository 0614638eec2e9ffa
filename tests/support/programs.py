"""A script or an assistant, and a server that takes its webhooks."""

import base64
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.support.media_samples import jpeg
from tests.support.people import run_bot


def post(*texts, **more):
    return {"parts": [{"text": text} for text in texts], **more}


def refusal(response):
    """The status and the code, once the error is seen to have the one shape."""
    error = response.json()["error"]
    assert list(response.json()) == ["error"] and sorted(error) == ["code", "message"]
    return response.status_code, error["code"]


class Program:
    def __init__(self, person, *options, label="CI"):
        self.secret = person.run("api_token", "--label", label, *options).strip()
        self.client = Client(enforce_csrf_checks=True)
        self.headers = {"Authorization": f"Bearer {self.secret}"}

    def send(self, method, path, body=None, *, key=None):
        headers = self.headers | ({"Idempotency-Key": key} if key is not None else {})
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        return self.client.generic(method, f"/api/v1{path}", data, content_type="application/json", headers=headers)

    def ask(self, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def get(self, path):
        return self.ask("GET", path)

    def propose(self, *texts, **more):
        return self.ask("POST", "/drafts", post(*texts, **more))

    def upload(self, draft, content=None, *, key=None, **fields):
        form = {"file": SimpleUploadedFile("file", content or jpeg()), "revision": draft["revision"], **fields}
        headers = self.headers | ({"Idempotency-Key": key} if key else {})
        return self.client.post(f"/api/v1/drafts/{draft['id']}/media", form, headers=headers)

    def finish(self, job):
        run_bot()
        return self.get(f"/jobs/{job['id']}")

    def rpc(self, method, params=None, **headers):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = self.headers | {"Accept": "application/json, text/event-stream"} | headers
        return self.client.post("/mcp", message, content_type="application/json", headers=headers)

    def call(self, tool, **arguments):
        return self.rpc("tools/call", {"name": tool, "arguments": arguments}).json()["result"]


class Receiver(ThreadingHTTPServer):
    """Keeps each request as (headers, body), and answers with `status`."""

    def __init__(self):
        self.requests, self.status = [], 204
        super().__init__(("127.0.0.1", 0), _Keep)
        self.url = f"http://127.0.0.1:{self.server_port}/hook?key=private"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def events(self, secret):
        """Those received, each checked as the docs tell a receiver to."""
        key = base64.b64decode(secret.removeprefix("whsec_"))
        for headers, body in self.requests:
            signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            assert headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
        return [json.loads(body) for _, body in self.requests]


class _Keep(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *args):
        pass
