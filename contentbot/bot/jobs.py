"""Running a job that was asked for in the chat."""

from django.conf import settings

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.failures import explain
from contentbot.jobs.models import Job
from contentbot.jobs.queue import runners
from tenants.actors import acting_as
from tenants.context import open_context
from tenants.models import Member, Role


def run(job: Job, was_cut_off: bool) -> None:
    # The row is gone if the user has been forgotten meanwhile.
    row = Job.objects.for_chat(job.chat_id).filter(pk=job.pk)
    chat = Chat(job.chat, progress_id=job.progress_id)
    try:
        content = job.unseal()
        chat.question = Question(*content["question"]) if content["question"] else None
        if "asker" in content:
            member_id, role, chat.is_private, chat.topic_id = content["asker"]
            chat.member = Member.objects.for_chat(job.chat_id).get(pk=member_id)
            chat.actor.require(Role(role))
        if was_cut_off:
            chat.show("interrupted")
        elif not job.chat.is_active:
            chat.show("disabled")
        else:
            with open_context(job.chat_id, seconds=settings.JOB_SECONDS) as context, acting_as(chat.actor):
                chat.user = context.tenant
                routes.jobs[job.name](chat, context, **content["args"])
    except Exception as error:
        if not row.exists():
            return
        if chat.question and not chat.open_question():
            chat.reopen(chat.question)
        explain(chat, error)
    if row.exists() and (unused := chat.take_replaceable()):
        chat.erase(unused)


runners[Job.Door.CHAT] = run
