"""Hooks for schemathesis, in its own process, that aim its requests at rows that exist.

Left alone it guesses ids, revisions and accounts, so nearly every change is refused before it has tested anything.
"""

import os
from collections import Counter
from pathlib import Path

import django
import schemathesis

django.setup()

from contentbot.api.models import ApiJob, ApiToken, IdempotencyKey, Webhook  # noqa: E402
from contentbot.jobs.models import Job  # noqa: E402
from publishing.drafts import edit  # noqa: E402
from publishing.models import Draft, Media  # noqa: E402
from publishing.schedule import scheduling  # noqa: E402
from tenants.models import Throttle  # noqa: E402
from twitter.models import Item, Source  # noqa: E402

# So that its own guesses are still tried.
LEFT_ALONE_EVERY = 4
POSSIBLE = {"to": ["x"], "publish_at": "next-slot", "url": "https://localhost/page", "source": "https://localhost/feed"}

token = ApiToken.unscoped.select_related("chat").get(label="Trusted")
calls = Counter()


@schemathesis.hook
def before_call(ctx, case, kwargs):
    # No worker runs, so the line of jobs would stay full.
    own(Job).delete()
    Throttle.objects.all().delete()
    calls[name_of(case)] += 1
    if calls[name_of(case)] % LEFT_ALONE_EVERY == 0:
        return
    own(IdempotencyKey).delete()
    if case.meta.generation.mode.is_positive and isinstance(case.body, dict):
        case.body.update({field: value for field, value in POSSIBLE.items() if case.body.get(field) is not None})
        for part in case.body.get("parts") or []:
            part["text"] = part["text"].replace("\0", "").strip() or "Words"
    # The stateful phase follows the ids that it was given, and checks what became of them.
    if case.meta.phase.name != "stateful":
        own(Webhook).delete()
        for field, value in real_ids(case).items():
            for given in (case.path_parameters, case.query, case.body):
                if isinstance(given, dict) and is_plausible(given.get(field)):
                    given[field] = type(given[field])(value)


@schemathesis.hook
def after_call(ctx, case, response):
    with Path(os.environ["ANSWERS_FILE"]).open("a") as answers:
        print(name_of(case), response.status_code, file=answers)


def name_of(case):
    return case.operation.definition.raw["operationId"]


def own(model):
    return model.objects.for_chat(token.chat_id)


def is_plausible(value):
    """Any other value breaks the schema on purpose."""
    return type(value) in (int, str) and str(value).isascii() and str(value).isdecimal() and 0 < int(value) < 2**31


def real_ids(case):
    match case.operation.path.split("/")[3:]:
        case ["drafts", "{id}", *_]:
            return fresh_draft(case)
        case ["drafts", "from-item"]:
            return {"item_id": own(Item).earliest("pk").pk}
        case ["items", "{id}", *_]:
            return {"id": own(Item).earliest("pk").pk}
        case ["jobs", "{id}"]:
            return {"id": own(ApiJob).latest("pk").pk}
        case ["sources", "{id}"]:
            own(Source).update(is_removed=False)
            return {"id": own(Source).get().pk}
        case ["webhooks", "{id}"]:
            return {"id": own(Webhook).create(token=token, host="localhost", events=["held"]).pk}
    return {}


def fresh_draft(case):
    draft = edit.create_draft(token.chat, [f"Draft {calls.total()}"])
    match name_of(case):
        case "add_media":
            # Schemathesis takes any form with a file for invalid once it is edited, so the draft is fitted to it.
            if isinstance(case.body, dict) and is_plausible(case.body.get("revision")):
                own(Draft).filter(pk=draft.pk).update(revision=case.body["revision"])
            return {"id": draft.pk}
        case "remove_media":
            picture = own(Media).earliest("pk")
            picture.pk, picture.part = None, draft.parts.get()
            picture.save()
            return {"id": draft.pk, "revision": draft.revision, "media_id": picture.pk}
        case "unschedule_draft":
            scheduling.schedule_in_next_slots(token.chat, draft.pk, draft.revision)
            draft.refresh_from_db()
    return {"id": draft.pk, "revision": draft.revision}
