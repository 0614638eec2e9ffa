"""A team's members, and a person's teams."""

from contentbot.bot.client import group_link, invite_link
from contentbot.bot.outbox.messages import Values, screen
from contentbot.bot.screens import exports
from publishing.models import Review
from tenants.models import Member, Role, Tenant
from tenants.teams import founding
from tenants.teams.members import members_of, memberships_of


@screen("team")
@screen("team_made")
def team(user: Tenant, *, member_id: int = 0, changed_id: int = 0, **_: object) -> Values:
    return {
        "members": list(members_of(user.chat_id)),
        "opened": members_of(user.chat_id).filter(pk=member_id).first(),
        "changed": _member(user, changed_id),
        "roles": Role.values,
        "approvers": members_of(user.chat_id, Role.APPROVER).count(),
    }


@screen("teams")
def teams(user: Tenant, **_: object) -> Values:
    return {"memberships": memberships_of(user.chat_id).exclude(role="")}


@screen("team_link")
def team_link(user: Tenant) -> Values:
    """Make the code only as the message is sent, so that it never lies in the outbox."""
    return {"url": group_link(founding.issue_code(user))}


@screen("ask_forget")
def ask_forget(user: Tenant, **_: object) -> Values:
    return teams(user)


@screen("member_left")
@screen("ask_forget_me")
def about_member(user: Tenant, *, member_id: int, heir_id: int | None = None, **_: object) -> Values:
    return {
        "member": _member(user, member_id),
        "heir": _member(user, heir_id),
        "owners": members_of(user.chat_id, Role.OWNER).count(),
    }


@screen("open_private_chat")
def open_private_chat(user: Tenant, *, member_id: int) -> Values:
    return {"member": _member(user, member_id), "url": invite_link("team")}


def _member(team: Tenant, member_id: int | None) -> Member | None:
    return Member.objects.for_chat(team.chat_id).filter(pk=member_id or 0).first()


def _exported(user: Tenant) -> Values:
    members = Member.objects.for_chat(user.chat_id).order_by("pk")
    reviews = Review.objects.for_chat(user.chat_id).order_by("pk")
    return {
        "members": members.values("user_id", "name", "role", "joined_at"),
        "reviews": reviews.values("draft_id", "state", "asked_at", "suggested_at", "reviewer__name", "note"),
        "member_of": memberships_of(user.chat_id).values("chat__name", "name", "role", "joined_at"),
    }


exports.SECTIONS["teams"] = _exported
