"""What the tests and `make_release_1.py` have to agree on: the file, its time, and who exists outside the database."""

from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from contentbot.sandbox.x.models import App, Keys
from tests.people import Person

BACKUP = Path(__file__).with_name("release_1.zip")
MADE_AT = datetime(2027, 2, 10, 12, tzinfo=UTC)
UNANSWERED = "Its answer was lost"


def cast(sb):
    """Returns Ada, Bob and the X account that they watch, with the same ids and keys every time."""
    return _person(sb, 1001, "ada"), _person(sb, 2002, "bob"), sb.x.add_user("nasa")


def _person(sb, chat_id, handle):
    def token(length):
        return (handle * length)[:length]

    with (
        mock.patch("contentbot.sandbox.gemini.service.random_token", token),
        mock.patch("contentbot.sandbox.heygen.random_token", token),
    ):
        person = Person(sb, chat_id, handle)
    keys = Keys(App(person.x, token(25), token(50)), person.x, f"{person.x.id}-{token(30)}", token(45))
    person.x_keys = sb.x.tokens[keys.access_token] = keys
    sb.x.apps[keys.api_key] = keys.app
    return person
