import tempfile
from pathlib import Path

from publishing.drafts import edit
from publishing.media.attaching import put_on, stored
from publishing.models import Draft
from publishing.schedule import scheduling
from tests.support.people import Person, command, key_lines, run_bot

POST = "POST /api/v1/statuses$"


class Writer(Person):
    """Someone whose only account is on a Mastodon server."""

    @classmethod
    def joined(cls, sb, chat_id, handle):
        command("add_user", chat_id)
        return cls(sb, chat_id, handle)

    @property
    def toots(self):
        return self.sb.mastodon.posts_by(self.account)

    def connect(self, server=None, token=None):
        values = {"SERVER": server or self.sb.mastodon.url}
        values["ACCESS_TOKEN"] = token or self.sb.mastodon.issue_token(self.account)
        return self.run("connect", "mastodon", stdin=key_lines(values))

    def queue(self, *texts, files=None, options=None, **fields):
        """Schedules a thread for now. `files` has a file's bytes and its alt text, by the position of its part."""
        draft = edit.create_draft(self.tenant, texts, **fields)
        for position, (content, alt_text) in (files or {}).items():
            with tempfile.NamedTemporaryFile() as file:
                Path(file.name).write_bytes(content)
                with stored(self.id, Path(file.name)) as (media, _):
                    media.alt_text = alt_text
                    put_on(draft.parts.get(position=position), [media])
        if options:
            draft.deliveries.update(options=options)
        scheduling.schedule(self.tenant, draft.pk, draft.revision)
        return draft

    def wait_for_an_ending(self, clock, run=run_bot):
        """Lets time pass until the newest draft is out or asks something, and returns its status."""
        for _ in range(12):
            run()
            if (status := self.drafts.last().status) not in Draft.QUEUED:
                run_bot()
                return status
            clock.advance(minutes=4)
        raise AssertionError(f"The draft is still {status}.")
