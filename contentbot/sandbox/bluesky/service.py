"""The door to Bluesky: a PDS, the public AppView and the PLC directory, on one port."""

import time
from collections.abc import Callable
from urllib.parse import unquote

from ..pictures import picture
from ..wire import Json, Refusal, Request, Response, json_response
from . import notifications, reading, repository, sessions, topics
from .call import Call, error
from .world import World

ENDPOINTS: dict[str, Callable[[Call], Json]] = {
    "GET /xrpc/com.atproto.identity.resolveHandle": reading.resolve_handle,
    "GET /xrpc/app.bsky.actor.getProfile": reading.profile,
    "GET /xrpc/app.bsky.feed.getAuthorFeed": reading.author_feed,
    "GET /xrpc/app.bsky.feed.getPostThread": reading.post_thread,
    "GET /xrpc/app.bsky.feed.getPosts": reading.posts,
    "GET /xrpc/app.bsky.graph.getFollows": reading.follows,
    "GET /xrpc/app.bsky.graph.getList": topics.get_list,
    "GET /xrpc/app.bsky.feed.getListFeed": topics.list_feed,
    "GET /xrpc/app.bsky.feed.getFeedGenerators": topics.feed_generators,
    "GET /xrpc/app.bsky.feed.getFeed": topics.custom_feed,
    "GET /xrpc/app.bsky.feed.searchPosts": topics.search_posts,
    "GET /xrpc/app.bsky.notification.listNotifications": notifications.list_notifications,
    "POST /xrpc/com.atproto.server.createSession": sessions.create_session,
    "POST /xrpc/com.atproto.server.refreshSession": sessions.refresh_session,
    "POST /xrpc/com.atproto.server.deleteSession": sessions.delete_session,
    "GET /xrpc/com.atproto.server.getSession": sessions.get_session,
    "GET /xrpc/app.bsky.actor.getPreferences": sessions.get_preferences,
    "POST /xrpc/com.atproto.repo.uploadBlob": repository.upload_blob,
    "POST /xrpc/com.atproto.repo.createRecord": repository.create_record,
    "POST /xrpc/com.atproto.repo.putRecord": repository.put_record,
    "POST /xrpc/com.atproto.repo.deleteRecord": repository.delete_record,
    "POST /xrpc/com.atproto.repo.applyWrites": repository.apply_writes,
    "GET /xrpc/com.atproto.repo.getRecord": repository.get_record,
    "GET /xrpc/com.atproto.repo.listRecords": repository.list_records,
    "GET /xrpc/com.atproto.sync.getLatestCommit": repository.latest_commit,
}


class Bluesky(World):
    def identify(self, request: Request) -> None:
        request.caller = sessions.claims_of(request).get("sub") or request.query.get("repo")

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
        return sessions.rate_limited(3000, 300, time.time() + seconds).response

    def _did_document(self, did: str) -> Json:
        if not (user := self.users.get(did)):
            raise Refusal(404, {"message": f"DID not registered: {did}"})
        server = {"id": "#atproto_pds", "type": "AtprotoPersonalDataServer", "serviceEndpoint": self.url}
        return {"id": did, "alsoKnownAs": [f"at://{user.handle}"], "service": [server]}
