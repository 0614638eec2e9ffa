"""Teams in a soak: writers draft and edit while everyone in the group presses Approve."""

import re
from collections import Counter
from itertools import count

from django.test import override_settings

from publishing.accounts.connecting import connect
from tenants.models import Role
from tenants.teams.founding import add_team

# A group takes only 20 messages a minute, and an act brings up to five.
ACT_EVERY_SECONDS = 15
CONSENTING = ("approve:", "resolve:", "publish:")
POST = re.compile(r"Post (\d+) of team -\d+ in its take number \d+ ends here\.")


class Team:
    def __init__(self, sb, number):
        # Once upgraded, a group with a user's number would have the id of that user's channel.
        self.id = -(10**6 + number)
        self.x = sb.x.add_user(f"team{number}")
        group = sb.telegram.group(self.id, f"Team {number}")
        seats = [group.seat(10**6 * number + index) for index in range(4)]
        self.writer, self.stranger, *self.approvers = seats
        roles = zip((self.writer, *self.approvers), (Role.WRITER, Role.APPROVER, Role.OWNER), strict=True)
        add_team(self.id, {seat.user["id"]: role for seat, role in roles})
        connect(self.id, sb.x.issue_keys(self.x).as_env())
        self.approved = set()
        self._numbers = count()

    def act(self, dice):
        """Take the newest card that offers anything a step further, or else write a new post."""
        for card in self.writer.messages[::-1][:3]:
            if not (shown := POST.search("".join(re.findall(r"<blockquote>(.*?)</blockquote>", card.html)))):
                continue
            for button in card.buttons:
                if (button.data or "").startswith("ask_review:"):
                    self.writer.press_data(button.data, card.id)
                    return
                if (button.data or "").startswith(CONSENTING):
                    self._race(dice, card, button.data, shown)
                    return
        self.writer.say(f"/draft {self._text(next(self._numbers))}")

    def _race(self, dice, card, data, shown):
        """An edit may come before, between or after the presses."""
        for seat in dice.sample([self.writer, self.stranger, *self.approvers, None], dice.randint(2, 5)):
            if seat is None:
                self.writer.say(self._text(shown[1]), reply_to=card)
                continue
            if seat in self.approvers:
                self.approved.add(shown[0])
            seat.press_data(data, card.id)

    def _text(self, number):
        return f"Post {number} of team {self.id} in its take number {next(self._numbers)} ends here."


class Teams:
    def __init__(self, sb, how_many, dice):
        self.sb, self._dice = sb, dice
        with override_settings(**sb.settings()):
            self.teams = [Team(sb, number) for number in range(1, how_many + 1)]

    def live_a_second(self):
        for team in self.teams:
            if self._dice.random() < 1 / ACT_EVERY_SECONDS:
                team.act(self._dice)

    def upgrade_one(self):
        self.teams[0].writer.group.upgrade(self.teams[0].approvers[-1])

    def posts(self):
        return [(team, post.text) for team in self.teams for post in self.sb.x.posts_by(team.x)]

    def unapproved(self):
        return ((team.id, text) for team, text in self.posts() if text not in team.approved)

    def repeated(self):
        return (text for text, times in Counter(text for _, text in self.posts()).items() if times > 1)
