import pytest

from tests.support.people import Person, command, key_lines, labels

MARKS = [pytest.mark.real, pytest.mark.slow]


class Reader(Person):
    @classmethod
    def joined(cls, sb, clock, chat_id, handle, **keys):
        reader = cls(sb, chat_id, handle)
        reader.clock = clock
        command("add_user", chat_id, stdin=key_lines(keys))
        return reader

    def next_digest(self):
        """Runs the next cycle, and returns the text of every page that it announced."""
        self.clock.advance(minutes=15)
        before = self.digests
        steps = self.cycle()
        assert not [step for step in steps.values() if step["error"]]
        pages = []
        for digest in self.digests[len(before) :]:
            pages.append(digest.text)
            while any(label.startswith("More") for label in labels(digest)):
                self.press("More", digest)
                pages.append(digest.text)
        return "\n".join(pages)
