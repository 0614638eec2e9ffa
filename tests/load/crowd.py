"""Many users at once, made in bulk."""

import uuid
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.test import override_settings
from django.utils import timezone

from contentbot.sandbox.bluesky.models import Post as BlueskyPost
from contentbot.sandbox.telegram import Channel
from contentbot.sandbox.telegram.channel import Post as ChannelPost
from publishing.accounts.connecting import add_account
from publishing.drafts.edit import create_draft
from publishing.schedule.scheduling import schedule
from tenants.clients.x.objects import last_id_before
from tenants.keys.encryption import seal
from tenants.models import Connection, Credential, Lease, Tenant
from twitter.models import Source


@dataclass(eq=False)
class Member:
    id: int
    x: object
    x_keys: object
    gemini_key: str
    chat: object
    watches: list = field(default_factory=list)
    # By network, the accounts that their posts go to.
    accounts: dict = field(default_factory=dict)
    channel: Channel | None = None

    def timelines(self, sb):
        found = {network: getattr(sb, network).posts_by(account) for network, account in self.accounts.items()}
        return found | ({"telegram": self.channel.posts} if self.channel else {})

    def has_link_to(self, post):
        """Told by the post's id, since a link may name its author in more than one way."""
        ending = "/" + post.url.rpartition("/")[2]
        endings = (post.url, f"t.me/c/{self.id}{ending}") if isinstance(post, ChannelPost) else ending
        return any(link.endswith(endings) for message in self.chat.messages for link in message.links)

    def schedule(self, texts, at):
        with transaction.atomic():
            tenant = Tenant(chat_id=self.id)
            draft = create_draft(tenant, texts)
            schedule(tenant, draft.pk, draft.revision, at=at)


def gather(sb, users, *, accounts_each, shared=()):
    """Users who have been watching for a while: accounts of their own, and any that are shared."""
    now = timezone.now()
    crowd = []
    for chat_id in range(1, users + 1):
        x = sb.x.add_user(f"user{chat_id}")
        own = [sb.x.add_user(f"a{chat_id}_{number}", bio="Writes about software") for number in range(accounts_each)]
        chat = sb.telegram.chat(chat_id)
        crowd.append(Member(chat_id, x, sb.x.issue_keys(x), sb.gemini.issue_key(), chat, [*own, *shared]))
        crowd[-1].accounts["x"] = x
    with transaction.atomic():
        Tenant.objects.bulk_create(
            Tenant(chat_id=member.id, handle=member.x.handle, summary_due_at=now + timedelta(7)) for member in crowd
        )
        readers = Connection.unscoped.bulk_create(
            Connection(chat_id=member.id, network="x", remote_id=member.x.id, handle=member.x.handle, is_reader=True)
            for member in crowd
        )
        Credential.unscoped.bulk_create(
            Credential(
                chat_id=member.id,
                name=name,
                connection=reader if name.startswith("X_") else None,
                sealed=seal(key, chat_id=member.id, name=name),
            )
            for member, reader in zip(crowd, readers, strict=True)
            for name, key in {**member.x_keys.as_env(), "GEMINI_API_KEY": member.gemini_key}.items()
        )
        Lease.objects.bulk_create(Lease(f"cycle:{member.id}", uuid.uuid4(), now) for member in crowd)
        cursor = {"since_id": last_id_before(now)}
        Source.unscoped.bulk_create(
            (
                Source(chat_id=member.id, kind="x", key=each.id, handle=each.handle, bio=each.bio, cursor=cursor)
                for member in crowd
                for each in member.watches
            ),
            batch_size=2000,
        )
    return crowd


def connect_everywhere(sb, members, *, with_channel=False):
    """Gives each an account on Bluesky and one on Mastodon, and has their posts go to every account."""
    latency, sb.latency = sb.latency, {}
    with override_settings(**sb.settings()):
        for member in members:
            bluesky = member.accounts["bluesky"] = sb.bluesky.add_user(f"{member.x.handle}.bsky.social")
            mastodon = member.accounts["mastodon"] = sb.mastodon.add_user(member.x.handle)
            login = {"HANDLE": bluesky.handle, "APP_PASSWORD": sb.bluesky.issue_app_password(bluesky)}
            add_account(member.id, "bluesky", {**login, "SERVER": sb.bluesky.url})
            token = sb.mastodon.issue_token(mastodon)
            add_account(member.id, "mastodon", {"SERVER": sb.mastodon.url, "ACCESS_TOKEN": token})
            if with_channel:
                member.channel = Channel(sb.telegram, member.id, "News", owner=member.id, name=member.x.handle)
                add_account(member.id, "telegram", {"CHANNEL": member.x.handle})
            Connection.objects.for_chat(member.id).update(is_default=True)
            # They would not all have joined in the same five minutes.
            sb.mastodon.calls_by_window.clear()
    sb.latency = latency


def arrival(post):
    """When its network took it. A Bluesky post also has the time that its author claims."""
    return post.indexed_at if isinstance(post, BlueskyPost) else post.timestamp
