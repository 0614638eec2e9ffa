"""The door to Bluesky: the public AppView and the PLC directory, on one port."""

import math
import time
from collections.abc import Callable
from urllib.parse import unquote

from ..pictures import picture
from ..wire import Json, Refusal, Request, Response, json_response
from . import reading
from .call import Call, error
from .world import World

ENDPOINTS: dict[str, Callable[[Call], Json]] = {
    "GET /xrpc/com.atproto.identity.resolveHandle": reading.resolve_handle,
    "GET /xrpc/app.bsky.actor.getProfile": reading.profile,
    "GET /xrpc/app.bsky.feed.getAuthorFeed": reading.author_feed,
    "GET /xrpc/app.bsky.feed.getPostThread": reading.post_thread,
    "GET /xrpc/app.bsky.feed.getPosts": reading.posts,
    "GET /xrpc/app.bsky.graph.getFollows": reading.follows,
}


class Bluesky(World):
    def identify(self, request: Request) -> None:
        """Readers are anonymous."""

    def handle(self, request: Request) -> Response:
        with self.lock:
            if answer := ENDPOINTS.get(request.line):
                return json_response(answer(Call(self, request)))
            if unquote(request.line).startswith("GET /did:"):
                return json_response(self._did_document(unquote(request.path[1:])))
        if request.line.startswith("GET /img/"):
            return Response(200, picture(request.path), "image/png")
        if request.path.startswith("/xrpc/"):
            raise error("Method Not Implemented", "MethodNotImplemented", 501)
        raise Refusal(404)

    def server_error(self) -> Response:
        return error("Upstream Failure", "UpstreamFailure", 502).response

    def too_many_requests(self, seconds: float) -> Response:
        response = error("Rate Limit Exceeded", "RateLimitExceeded", 429).response
        response.headers |= {
            "ratelimit-limit": "3000",
            "ratelimit-remaining": "0",
            "ratelimit-reset": str(math.ceil(time.time() + seconds)),
            "ratelimit-policy": "3000;w=300",
        }
        return response

    def _did_document(self, did: str) -> Json:
        if not (user := self.users.get(did)):
            raise Refusal(404, {"message": f"DID not registered: {did}"})
        server = {"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": self.url}
        return {"id": did, "alsoKnownAs": [f"at://{user.handle}"], "service": [server]}
