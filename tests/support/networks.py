"""One user on every network, and strangers who write to her there."""

from publishing.accounts.connecting import add_account
from tenants.clients.mastodon.signin import SCOPES
from tests.support.people import Person, do, run_bot

NETWORKS = ("x", "bluesky", "mastodon")
WRITES = {"x": "POST /2/tweets$", "bluesky": "applyWrites", "mastodon": "POST /api/v1/statuses$"}


class Everywhere(Person):
    def connect_mastodon(self, scopes=SCOPES):
        token = self.sb.mastodon.issue_token(self.on["mastodon"], scopes)
        add_account(self.id, "mastodon", {"SERVER": self.sb.mastodon.url, "ACCESS_TOKEN": token})

    def is_mentioned(self, network, text, **options):
        self.clock.advance(seconds=1)
        world, me, stranger = getattr(self.sb, network), self.on[network], self.strangers[network]
        if network == "mastodon":
            return world.mention(stranger, me, text, **options)
        return world.post(stranger, f"@{me.handle} {text}", **options)

    def posts_on(self, network):
        return getattr(self.sb, network).posts_by(self.on[network])

    def later(self, **amount):
        self.clock.advance(**amount or {"minutes": 15})
        steps = self.cycle()
        run_bot()
        return steps

    def reply(self, message, text):
        self.chat.say(text, reply_to=message)
        run_bot()
        return self.last

    def post_everywhere(self, text):
        return do(self, f">{text}", "+ Bluesky", "+ Mastodon", "Publish")

    def hear_x(self):
        do(self, ">/mentions", "Turn on @cy on X")


def join_everywhere(sb, clock):
    cy = Everywhere.added(sb, 3003, "cy")
    cy.clock = clock
    cy.on = {"x": cy.x, "bluesky": sb.bluesky.add_user("cy.test"), "mastodon": sb.mastodon.add_user("cy")}
    cy.strangers = {
        "x": sb.x.add_user("xena"),
        "bluesky": sb.bluesky.add_user("bea.test"),
        "mastodon": sb.mastodon.add_user("mo"),
    }
    password = sb.bluesky.issue_app_password(cy.on["bluesky"])
    add_account(cy.id, "bluesky", {"HANDLE": "cy.test", "APP_PASSWORD": password})
    cy.connect_mastodon()
    return cy
