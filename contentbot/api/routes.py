"""The JSON API. A route's docstring is its entry in the reference."""

from collections.abc import Callable
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe
from ninja import File, Form, Header, NinjaAPI, Query, Status, UploadedFile
from ninja.errors import HttpError, ValidationError
from ninja.security import HttpBearer
from pydantic import BaseModel, Field

from contentbot.api import idempotency, inputs, outputs, tokens
from contentbot.api.errors import ApiError, explain, malformed
from contentbot.api.models import ApiToken
from contentbot.api.operations import account, drafts, hooks, reading
from contentbot.api.outputs import Page

DESCRIPTION = """\
Read what the bot picked, and propose posts. Send /token to the bot for a token.

A draft arrives as a card in Telegram, and only the user's tap publishes it, unless the token may schedule.
Every change to a draft names the `revision` that you saw. Slow work answers 202 with a job to poll.
"""
_ONLY_THIS_SERVER = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"

Key = Annotated[str | None, Field(pattern=idempotency.KEY_PATTERN)]
Revision = Annotated[int, Field(ge=1, le=inputs.MAX_REVISION)]
_KEY = Header(None, alias="Idempotency-Key", description="Send it again with the same request to get the first answer.")


class Request(HttpRequest):
    auth: ApiToken


class Bearer(HttpBearer):
    def __call__(self, request: HttpRequest) -> ApiToken:
        # Not the parent's, which answers a missing header in a shape of its own.
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken:
        return tokens.authenticate(request)


api = NinjaAPI(title="contentbot", version="1", description=DESCRIPTION, auth=Bearer(), docs_url=None)


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, ValidationError):
        # A place starts with where it was sent, and then, in a body, with the route's name for that.
        faults = (fault | {"loc": fault["loc"][2 if fault["loc"][0] == "body" else 1 :]} for fault in error.errors)
        error = malformed(faults)
    elif isinstance(error, HttpError):
        error = ApiError("bad_request", "The body is not valid JSON.")
    return explain(error).as_response()


for _kind in (Exception, HttpError, ValidationError):
    api.add_exception_handler(_kind, _refuse)


def route(method: str, address: str, status: int, answer: Any, *, tag: str) -> Callable[[Any], Any]:
    """Declare a route, with every error that any route can give."""
    errors = dict.fromkeys((400, 401, 402, 403, 404, 409, 413, 422, 429, 503), outputs.Error)

    def declare(view: Any) -> Any:
        options = {"response": {status: answer, **errors}, "tags": [tag], "operation_id": view.__name__}
        return getattr(api, method.lower())(address, url_name=view.__name__, **options)(view)

    return declare


def _create(request: Request, key: str | None, create: Any, asked: BaseModel, *, status: int) -> HttpResponse:
    answer = idempotency.once(request.auth, key, create, asked)
    return JsonResponse(
        answer.content, status=status, headers={"Idempotent-Replayed": "true"} if answer.is_replay else {}
    )


@route("GET", "/me", 200, outputs.Me, tag="Account")
def get_me(request: Request) -> outputs.Me:
    """The user, their next free slot, and what this token may do."""
    return account.me(request.auth)


@route("GET", "/accounts", 200, list[outputs.Account], tag="Account")
def list_accounts(request: Request) -> list[outputs.Account]:
    """The accounts that a draft can go to. There are 20 at most."""
    return account.accounts(request.auth)


@route("GET", "/spend", 200, outputs.Spend, tag="Account")
def get_spend(request: Request) -> outputs.Spend:
    """This month's spending. A token can spend only what is `left`."""
    return account.spend(request.auth)


@route("POST", "/drafts", 201, outputs.Draft, tag="Drafts")
def create_draft(request: Request, asked: inputs.NewDraft, key: Key = _KEY) -> HttpResponse:
    """Propose a post or a thread. Text that is too long is kept, and its target names the problem."""
    return _create(request, key, drafts.create_draft, asked, status=201)


@route("POST", "/drafts/from-link", 202, outputs.Job, tag="Drafts")
def draft_from_link(request: Request, asked: inputs.FromLink, key: Key = _KEY) -> HttpResponse:
    """Have the user's model write a draft about a link. It is never scheduled."""
    return _create(request, key, drafts.draft_from_link, asked, status=202)


@route("POST", "/drafts/from-item", 202, outputs.Job, tag="Drafts")
def draft_from_item(request: Request, asked: inputs.FromItem, key: Key = _KEY) -> HttpResponse:
    """Have the user's model write a draft about an item. It is never scheduled."""
    return _create(request, key, drafts.draft_from_item, asked, status=202)


@route("GET", "/drafts", 200, Page[outputs.DraftSummary], tag="Drafts")
def list_drafts(request: Request, asked: Query[inputs.DraftFilter]) -> BaseModel:
    """Newest first."""
    return drafts.list_drafts(request.auth, asked)


@route("GET", "/drafts/{int:id}", 200, outputs.Draft, tag="Drafts")
def get_draft(request: Request, id: int) -> outputs.Draft:
    """A draft, with what each account gets and how far it has got there."""
    return drafts.get_draft(request.auth, id)


@route("PATCH", "/drafts/{int:id}", 200, outputs.Draft, tag="Drafts")
def edit_draft(request: Request, id: int, asked: inputs.DraftChange) -> outputs.Draft:
    """Change the text or the accounts. A scheduled draft is then held until it is scheduled again."""
    return drafts.edit_draft(request.auth, id, asked)


@route("DELETE", "/drafts/{int:id}", 200, outputs.Draft, tag="Drafts")
def delete_draft(request: Request, id: int, revision: Revision) -> outputs.Draft:
    """Move a draft to the user's bin. Nothing that is published is taken down."""
    return drafts.delete_draft(request.auth, id, inputs.AsSeen(revision=revision))


@route("POST", "/drafts/{int:id}/schedule", 200, outputs.Draft, tag="Drafts")
def schedule_draft(request: Request, id: int, asked: inputs.Timing) -> outputs.Draft:
    """Publish a draft without asking the user. It needs the right to schedule."""
    return drafts.schedule_draft(request.auth, id, asked)


@route("POST", "/drafts/{int:id}/unschedule", 200, outputs.Draft, tag="Drafts")
def unschedule_draft(request: Request, id: int, asked: inputs.AsSeen) -> outputs.Draft:
    """Take a draft out of the queue. It needs the right to schedule."""
    return drafts.unschedule_draft(request.auth, id, asked)


@route("POST", "/drafts/{int:id}/media", 202, outputs.Job, tag="Drafts")
def add_media(
    request: Request, id: int, place: Form[inputs.MediaPlace], file: File[UploadedFile], key: Key = _KEY
) -> HttpResponse:
    """Attach a picture, a GIF or a video. Once the job is done, the draft has a new revision."""
    asked = inputs.NewMedia(**dict(place), draft_id=id, content=file.read())
    return _create(request, key, drafts.add_media, asked, status=202)


@route("DELETE", "/drafts/{int:id}/media/{int:media_id}", 200, outputs.Draft, tag="Drafts")
def remove_media(request: Request, id: int, media_id: int, revision: Revision) -> outputs.Draft:
    """Take a file off a draft."""
    return drafts.remove_media(request.auth, id, revision, media_id)


@route("GET", "/queue", 200, Page[outputs.DraftSummary], tag="Drafts")
def list_queue(request: Request, asked: Query[inputs.Paging]) -> BaseModel:
    """Scheduled drafts, the next first."""
    return drafts.list_queue(request.auth, asked)


@route("GET", "/posts", 200, Page[outputs.Post], tag="Drafts")
def list_posts(request: Request, asked: Query[inputs.Paging]) -> BaseModel:
    """Published posts with their numbers, one for each account, newest first."""
    return drafts.list_posts(request.auth, asked)


@route("GET", "/jobs/{int:id}", 200, outputs.Job, tag="Jobs")
def get_job(request: Request, id: int) -> outputs.Job:
    """Poll this until `status` is `done` or `failed`."""
    return drafts.get_job(request.auth, id)


@route("GET", "/sources", 200, Page[outputs.Source], tag="Sources")
def list_sources(request: Request, asked: Query[inputs.Paging]) -> BaseModel:
    """What the user watches, but for private repositories."""
    return reading.list_sources(request.auth, asked)


@route("POST", "/sources", 202, outputs.Job, tag="Sources")
def add_source(request: Request, asked: inputs.NewSource, key: Key = _KEY) -> HttpResponse:
    """Watch one source from now on. Reading an account on X costs money, within the budget."""
    return _create(request, key, reading.add_source, asked, status=202)


@route("GET", "/sources/{int:id}", 200, outputs.Source, tag="Sources")
def get_source(request: Request, id: int) -> outputs.Source:
    """One source."""
    return reading.get_source(request.auth, id)


@route("PATCH", "/sources/{int:id}", 200, outputs.Source, tag="Sources")
def change_source(request: Request, id: int, asked: inputs.SourceChange) -> outputs.Source:
    """Change the settings that are given."""
    return reading.change_source(request.auth, id, asked)


@route("DELETE", "/sources/{int:id}", 204, None, tag="Sources")
def remove_source(request: Request, id: int) -> Status[None]:
    """Stop watching it. Its settings come back if it is added again."""
    reading.remove_source(request.auth, id)
    return Status(204, None)


@route("GET", "/items", 200, Page[outputs.Item], tag="Items")
def list_items(request: Request, asked: Query[inputs.ItemFilter]) -> BaseModel:
    """Posts and articles from the user's sources, with their scores. `q` searches them."""
    return reading.list_items(request.auth, asked)


@route("GET", "/items/{int:id}", 200, outputs.Item, tag="Items")
def get_item(request: Request, id: int) -> outputs.Item:
    """One item."""
    return reading.get_item(request.auth, id)


@route("PUT", "/items/{int:id}/feedback", 200, outputs.Item, tag="Items")
def rate_item(request: Request, id: int, asked: inputs.Opinion) -> outputs.Item:
    """Ask for more, or less, like this."""
    return reading.rate_item(request.auth, id, asked)


@route("PUT", "/items/{int:id}/saved", 200, outputs.Item, tag="Items")
def save_item(request: Request, id: int) -> outputs.Item:
    """Keep an item when the others are purged. Of a post on X, only the link is kept."""
    return reading.save_item(request.auth, id)


@route("DELETE", "/items/{int:id}/saved", 200, outputs.Item, tag="Items")
def unsave_item(request: Request, id: int) -> outputs.Item:
    """Stop keeping an item."""
    return reading.unsave_item(request.auth, id)


@route("GET", "/webhooks", 200, Page[outputs.Webhook], tag="Webhooks")
def list_webhooks(request: Request, asked: Query[inputs.Paging]) -> BaseModel:
    """This token's webhooks."""
    return hooks.list_webhooks(request.auth, asked)


@route("POST", "/webhooks", 201, outputs.WebhookWithSecret, tag="Webhooks")
def add_webhook(request: Request, asked: inputs.NewWebhook, key: Key = _KEY) -> HttpResponse:
    """Have events posted to an https address, signed as Standard Webhooks are, until this token is revoked."""
    return _create(request, key, hooks.add_webhook, asked, status=201)


@route("DELETE", "/webhooks/{int:id}", 204, None, tag="Webhooks")
def remove_webhook(request: Request, id: int) -> Status[None]:
    """Remove a webhook, and whatever was still to be sent to it."""
    hooks.remove_webhook(request.auth, id)
    return Status(204, None)


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    response = render(request, "contentbot/api_reference.html")
    response["Content-Security-Policy"] = _ONLY_THIS_SERVER
    return response


urlpatterns = [path("api/v1/docs", reference), path("api/v1/", api.urls)]
