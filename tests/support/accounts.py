"""A person's accounts on the other networks."""

from contentbot.sandbox.telegram import Channel
from tests.support.people import key_lines


class Elsewhere:
    """One on Bluesky and one on Mastodon, both connected."""

    def __init__(self, person, networks=("bluesky", "mastodon")):
        self.sb = sb = person.sb
        self.bluesky = sb.bluesky.add_user(f"{person.x.handle}.bsky.social")
        self.mastodon = sb.mastodon.add_user(person.x.handle)
        password, token = sb.bluesky.issue_app_password(self.bluesky), sb.mastodon.issue_token(self.mastodon)
        values = {
            "bluesky": {"HANDLE": self.bluesky.handle, "APP_PASSWORD": password},
            "mastodon": {"SERVER": sb.mastodon.url, "ACCESS_TOKEN": token},
        }
        for network in networks:
            person.run("connect", network, stdin=key_lines(values[network]))

    @property
    def skeets(self):
        return self.sb.bluesky.posts_by(self.bluesky)

    @property
    def toots(self):
        return self.sb.mastodon.posts_by(self.mastodon)

    @property
    def posted(self):
        return [post.text for post in self.skeets], [post.text for post in self.toots]


def connect_channel(person):
    """A public Telegram channel that they own."""
    name = f"{person.x.handle}_news"
    channel = Channel(person.sb.telegram, person.id, "News", owner=person.id, name=name)
    person.run("connect", "telegram", stdin=f"CHANNEL=@{name}")
    return channel
