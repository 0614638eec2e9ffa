"""What a handler or a job can do in one user's chat. All of it is rows, so it commits with the change itself."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from contentbot.bot import routes
from contentbot.bot.models import Conversation, UserMessage
from contentbot.bot.outbox.notices import ERASE
from contentbot.jobs.models import Job
from tenants.actors import USER, Actor, as_member
from tenants.models import Member, Notice, Tenant

QUESTION_LASTS = timedelta(hours=6)
MAX_WAITING_JOBS = 20


@dataclass(frozen=True, repr=False)
class Question:
    name: str
    state: dict[str, Any]
    asked_after: int | None = None
    # Time or other business has come between, so the next message may or may not be its answer.
    is_aside: bool = False


class Chat:
    """For a team it is one `member`'s side of the group, in a topic, or their private chat while it serves the team."""

    def __init__(
        self,
        tenant: Tenant,
        *,
        message_id: int | None = None,
        progress_id: int | None = None,
        member: Member | None = None,
        is_private: bool = False,
        topic_id: int | None = None,
    ) -> None:
        self.user = tenant
        self.id = tenant.chat_id
        self.member, self.is_private, self.topic_id = member, is_private, topic_id
        self._message_id = message_id
        self._progress_id = progress_id
        # The question being answered, which a failed job reopens, and the one that a command or button closed.
        self.question: Question | None = None
        self.interrupted: Question | None = None
        self.message: UserMessage | None = None
        self.toast = ""
        self.is_forgotten = False
        # An anonymous message that this member has just said is theirs.
        self.claimed: dict[str, Any] | None = None

    @property
    def actor(self) -> Actor:
        return as_member(self.member) if self.member else USER

    @property
    def is_in_group(self) -> bool:
        return self.user.is_team and not self.is_private

    @property
    def answers(self) -> QuerySet[Notice]:
        """All that has been said in answer to this person, here."""
        return Notice.objects.for_chat(self.id).filter(is_answer=True, **self._seat)

    def say(self, kind: str, /, **data: Any) -> Notice:
        return self._answer(kind, data)

    def show(self, kind: str, /, **data: Any) -> None:
        """In place of the message whose button was pressed, or of a job's progress line."""
        self._answer(kind, data, replaces=self.take_replaceable())

    def show_sealed(self, kind: str, /, **data: Any) -> None:
        """The same, for data that may hold a key."""
        sealed, replaces = Notice.seal(self.id, data), self.take_replaceable()
        self._answer(kind, {}, sealed=sealed, replaces=replaces)

    def show_instead(self, notice: Notice) -> None:
        """Give as the answer what a use case has just queued as news."""
        notice.delete()
        self.show(notice.kind, **notice.data)

    def show_again(self, *, only: str = "", **changes: Any) -> bool:
        """Bring the message whose button was pressed up to date, if it is still on record and of the kind `only`."""
        # Members' private chats number their messages alike.
        sent = self.answers if self.is_private else Notice.objects.for_chat(self.id)
        shown = sent.filter(message_id=self._message_id or 0).order_by("pk").last()
        if shown is None or only not in ("", shown.kind):
            return False
        (self.show_sealed if shown.sealed else self.show)(shown.kind, **shown.data | shown.unseal() | changes)
        return True

    def take_replaceable(self) -> int | None:
        message_id, progress_id = self._message_id, self._progress_id
        self._message_id = self._progress_id = None
        if progress_id is None:
            return message_id
        progress = Notice.objects.for_chat(self.id).filter(pk=progress_id)
        # If the work was quicker than Telegram, the progress line need not be sent at all.
        if progress.filter(tries=0).update(status=Notice.Status.SENT):
            return None
        message_id = progress.values_list("message_id", flat=True).first()
        if message_id is None:
            # It is on its way, and will have an id by the time that this has its turn.
            self.say(ERASE, notice_id=progress_id)
        return message_id

    def erase(self, message_id: int) -> None:
        self.say(ERASE, message_id=message_id)

    def expect(self, handler: Callable[..., None], /, **state: Any) -> None:
        """Send the user's next message to this handler."""
        latest = Notice.objects.for_chat(self.id).order_by("pk").values_list("pk", flat=True).last()
        self.reopen(Question(routes.name_of(handler), state, asked_after=latest or 0))

    def reopen(self, question: Question) -> None:
        sealed = Conversation.seal(self.id, question.state)
        expires_at = timezone.now() + (-QUESTION_LASTS if question.is_aside else QUESTION_LASTS)
        fields = {"question": question.name, "sealed": sealed, "asked_after": question.asked_after}
        lasting = {"expires_at": expires_at, "role": self._role}
        Conversation.objects.for_chat(self.id).update_or_create(**self._seat, defaults={**fields, **lasting})

    def set_aside(self, question: Question) -> None:
        self.reopen(replace(question, is_aside=True))

    def unanswered_question(self) -> Question | None:
        """Whether it is open or set aside."""
        row = Conversation.objects.for_chat(self.id).filter(**self._seat, role=self._role).first()
        return Question(row.question, row.unseal(), row.asked_after, row.expires_at <= timezone.now()) if row else None

    def open_question(self) -> Question | None:
        question = self.unanswered_question()
        return None if question is None or question.is_aside else question

    def interrupt(self) -> None:
        self.interrupted, self.question = self.question, None

    def carry_on(self) -> None:
        """For a button that is no change of subject: the question that it closed is open again."""
        if self.interrupted:
            self.reopen(self.interrupted)

    def close_question(self) -> None:
        Conversation.objects.for_chat(self.id).filter(**self._seat).delete()

    def later(self, job: Callable[..., None], /, *, quietly: bool = False, **args: Any) -> None:
        """Run this as a job, showing progress meanwhile. Asking twice runs it once."""
        if args in self.waiting(job):
            self.toast = "already_working"
        elif Job.objects.for_chat(self.id).count() >= MAX_WAITING_JOBS:
            self.say("too_busy")
        else:
            content: dict[str, Any] = {"args": args, "question": self.question and astuple(self.question)}
            if self.member:
                content["asker"] = [self.member.pk, self._role, self.is_private, self.topic_id]
            Job.objects.for_chat(self.id).create(
                name=routes.name_of(job),
                sealed=Job.seal(self.id, content),
                progress=None if quietly else self.say("working", job=routes.name_of(job)),
            )

    def waiting(self, job: Callable[..., None]) -> list[dict[str, Any]]:
        """The arguments of each unfinished job of this kind."""
        return [row.unseal()["args"] for row in Job.objects.for_chat(self.id).filter(name=routes.name_of(job))]

    @property
    def _seat(self) -> dict[str, Any]:
        return {"member": self.member, "is_private": self.is_private}

    @property
    def _role(self) -> str:
        return self.member.role if self.member else ""

    def _answer(self, kind: str, data: dict[str, Any], *, sealed: str = "", replaces: int | None = None) -> Notice:
        return Notice.objects.for_chat(self.id).create(
            kind=kind,
            data=data,
            sealed=sealed,
            replaces=replaces,
            is_answer=True,
            topic_id=self.topic_id,
            member=self.member,
            is_private=self.is_private,
        )
