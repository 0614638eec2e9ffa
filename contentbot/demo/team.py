"""A team in the demo, whose group can be chatted in as its writer and as its approver."""

from contentbot.sandbox import Sandbox
from publishing.accounts.connecting import add_account, connect
from tenants.context import GEMINI_KEY
from tenants.models import Role
from tenants.teams.founding import add_team

_GROUP_ID = -4004
_TITLE = "Teapot Fan Club"
_MEMBERS = {4005: ("Wren", Role.WRITER), 4006: ("Olga", Role.OWNER)}

_DIRECTIONS = """\
Or run a team from its group. Wren asks for review, and Olga approves:
  As Wren:   {}
  As Olga:   {}"""


def add_demo_team(sandbox: Sandbox) -> str:
    """Returns the directions to it."""
    group = sandbox.telegram.group(_GROUP_ID, _TITLE)
    add_team(_GROUP_ID, {user_id: role for user_id, (_, role) in _MEMBERS.items()})
    connect(_GROUP_ID, {GEMINI_KEY: sandbox.gemini.issue_key()})
    account = sandbox.bluesky.add_user("demo-fanclub.bsky.social", _TITLE)
    login = {"HANDLE": account.handle, "APP_PASSWORD": sandbox.bluesky.issue_app_password(account)}
    add_account(_GROUP_ID, "bluesky", login | {"SERVER": sandbox.bluesky.url})
    writer, owner = (group.seat(user_id, name) for user_id, (name, _) in _MEMBERS.items())
    owner.say("/team")
    writer.say("/draft Our next meeting is on Thursday. Bring your own teapot.")
    return _DIRECTIONS.format(*(sandbox.chat_url(_GROUP_ID, user_id) for user_id in _MEMBERS))
