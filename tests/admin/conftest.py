import html
import uuid
from urllib.parse import quote

import pytest
from django.contrib.auth.models import Permission
from django.test import Client
from django.utils import timezone
from django_q.models import Task

from contentbot.api.models import ApiJob, ApiToken, IdempotencyKey, Proposal, Webhook, WebhookDelivery
from contentbot.bot.models import Conversation, ImportPreview, Update, UserMessage
from contentbot.cron.models import Alert, Heartbeat
from contentbot.jobs.models import Job
from contentbot.sandbox import picture
from contentbot.web.models import WebJob, WebSession
from publishing.delivery.states import hold
from publishing.drafts.selection import locked
from publishing.models import (
    AccountSet,
    Card,
    Correction,
    Hold,
    Inbox,
    Mention,
    Review,
    Version,
    Video,
    Voice,
)
from tenants.models import Connection, ErasedSpend, Member, Notice, Problem, TeamLink
from tenants.users import create_invite
from tests.admin.browsing import MARKUP, PRIVATE, Operator
from twitter.models import (
    Embedding,
    Feedback,
    Folder,
    Item,
    Offer,
    PublicEmbedding,
    PublicPage,
    Source,
    SourceOverview,
    Taste,
    WordRule,
)


@pytest.fixture
def database(db):
    """Rolled back rather than emptied, which is quicker."""


@pytest.fixture
def operator(sb, clock, admin_user):
    """After `clock`, whose first jump would end the session."""
    return Operator(admin_user)


@pytest.fixture
def staff(sb, clock, django_user_model):
    """Makes a member of staff who has only the named permissions."""

    def make(*codenames):
        user = django_user_model.objects.create(username=uuid.uuid4().hex, is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
        return Operator(user)

    return make


@pytest.fixture
def stranger(sb):
    return Client()


@pytest.fixture
def populate(sb, clock, tmp_path):
    """Gives a user a row in every table, with markup wherever there is text."""
    (image := tmp_path / "picture.png").write_bytes(picture())

    def fill(person):
        def add(model, **fields):
            return model.objects.for_chat(person.id).create(**fields)

        source = person.watch("nasa")
        clock.advance(seconds=2)
        sb.x.post(source, f"{MARKUP} [score 9]")
        feed = sb.web.feed(f"/{person.id}", MARKUP)
        person.run("watch", f"{feed.url}?key={quote(PRIVATE)}")
        feed.add(html.escape(MARKUP), html.escape(MARKUP))
        person.schedule(f"{MARKUP} from {person.id}", options=("--media", image))
        person.cycle()
        with locked(person.id, person.schedule(MARKUP, at="in 2h").pk) as selection:
            hold(selection.chosen, Hold.Reason.REFUSED, MARKUP)
        draft, (connection,) = selection.draft, selection.connections

        now = timezone.now()
        person.tenant.change(name=MARKUP, interests=MARKUP)
        accounts = Source.objects.for_chat(person.id)
        accounts.update(name=MARKUP, bio=MARKUP, last_error=MARKUP, folder=add(Folder, name=MARKUP))
        add(SourceOverview, source=accounts.get(kind="x"), persona=MARKUP)
        add(Embedding, key="1", vector=b"1")
        PublicEmbedding.objects.get_or_create(key="1", vector=b"1")
        add(Feedback, article="1", author="nasa", excerpt=MARKUP, liked=True)
        add(Offer, kind="list", title=MARKUP, count=1)
        add(Taste, own_preferences=[MARKUP])
        add(WordRule, kind="mute", phrase=MARKUP)
        PublicPage.objects.create(key=str(person.id), text=MARKUP, error=MARKUP)
        add(Voice, profile=MARKUP, about=MARKUP, examples=[MARKUP], banned_phrases=[MARKUP])
        add(Correction, before=MARKUP, after=MARKUP)
        add(Video, script=MARKUP, status="failed", error=MARKUP, confirmed_at=now, page_url="javascript:alert(1)")
        add(Version, draft=draft, content={"parts": [{"text": MARKUP, "media": []}]})
        add(Review, draft=draft, note=MARKUP, reviewer=add(Member, user_id=1, name=MARKUP, role="owner"))
        add(TeamLink, digest=PRIVATE[:64])
        add(Card, draft=draft, message_id=0, state=MARKUP)
        add(AccountSet, name=MARKUP[:30], accounts=[connection.pk])
        Connection.objects.for_chat(person.id).update(stop_error=MARKUP, stopped_at=now, stopped_until=now)
        add(Inbox, connection=connection)
        add(Problem, kind="mentions", subject=connection.pk, about=MARKUP, message=MARKUP)
        add(Mention, connection=connection, remote_id="1", author=MARKUP, text=PRIVATE, posted_at=now, group=1)
        ErasedSpend.objects.create(month="2026-01-01", digest=PRIVATE[:64], dollars=1)
        Item.objects.for_chat(person.id).update(wants_draft=True)
        add(Problem, reason="x_keys", activity="polling", message=MARKUP)
        add(Problem, kind="stall", reason="threads", told_at=now, message=MARKUP)
        add(Notice, kind="error", data={"message": PRIVATE}, status="failed", error=MARKUP)
        add(Conversation, question="take_key", expires_at=now, sealed=PRIVATE)
        add(ImportPreview, file_id=PRIVATE)
        add(Job, name="check_keys", sealed=PRIVATE)
        add(WebSession, user_id=person.id, digest=f"{person.id}{PRIVATE}"[:64], expires_at=now, note={"text": PRIVATE})
        add(WebJob, user_id=person.id, name="web_watch", sealed=PRIVATE)
        add(UserMessage, message_id=1, sealed=PRIVATE)
        token = add(ApiToken, label=MARKUP, digest=PRIVATE)
        add(Proposal, draft=draft, token=token, proposed_by=MARKUP)
        add(IdempotencyKey, token=token, key=MARKUP, sealed=PRIVATE)
        add(ApiJob, token=token, name="api_add_media", upload=PRIVATE.encode(), error=MARKUP)
        webhook = add(Webhook, token=token, host=MARKUP, events=[], last_error=MARKUP, sealed=PRIVATE)
        add(Problem, kind="webhook", subject=webhook.pk, about=MARKUP, message=MARKUP, told_at=now)
        add(Problem, kind="source", subject=accounts.get(kind="x").pk, about=MARKUP, message=MARKUP)
        add(WebhookDelivery, webhook=webhook, event="held", subject_id=1, error=MARKUP)
        Update.objects.create(update_id=person.id, chat_id=person.id, sealed=PRIVATE)
        Task.objects.create(
            id=person.id,
            name="task",
            func="f",
            args=(person.id,),
            result=PRIVATE,
            started=now,
            stopped=now,
            success=False,
        )
        Heartbeat.objects.create(part="bot", process=f"host:{person.id}", beat_at=now)
        Alert.note(Alert.Kind.OVERRUN)
        create_invite(MARKUP)

    return fill
