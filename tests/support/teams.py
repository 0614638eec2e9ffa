"""A team as the tests meet it: a group, with an owner, an approver, a writer and a stranger in it."""

from tests.support.people import Person, command, key_lines, run_bot

GROUP = -500
ROLES = {"olga": "owner", "abe": "approver", "wren": "writer"}


class Colleague(Person):
    """One person's side of the group."""

    def __init__(self, sb, group, user_id, name):
        self.sb, self.id, self.name = sb, user_id, name
        self.chat = group.seat(user_id, name)

    @property
    def private(self):
        """Their chat with the bot, which they start by asking for this."""
        return self.sb.telegram.chat(self.id, self.name)

    @property
    def toast(self):
        return self.chat.toasts[-1].text

    def say(self, text, reply_to=None):
        self.chat.say(text, reply_to=reply_to)
        run_bot()
        return self.last

    def answer(self, text):
        """Reply to the latest message that asks them."""
        return self.say(text, [each for each in self.chat.messages if f"{self.name}, reply to" in each.text][-1])


class Team(Person):
    def __init__(self, sb, chat_id=GROUP, handle="acme", *, bot_status="member"):
        self.group = sb.telegram.group(chat_id, handle.title(), bot_status)
        super().__init__(sb, chat_id, handle)
        # Past 32 bits, as real ids are.
        people = enumerate([*ROLES, "sam"], start=8_000_000_001 - chat_id)
        self.olga, self.abe, self.wren, self.sam = (Colleague(sb, self.group, n, name.title()) for n, name in people)
        self.chat = self.olga.chat
        command("add_team", chat_id, *(f"--member={getattr(self, name).id}:{role}" for name, role in ROLES.items()))
        self.run("add_user", stdin=key_lines(self.keys))

    def submit(self, text, when=None):
        """Have the writer draft it and ask for review. Returns the card that the approvers see."""
        self.wren.say(f"/draft {text}")
        if when is None:
            return self.wren.press("Ask for review")
        self.wren.press("Suggest a time")
        return self.wren.answer(when)
