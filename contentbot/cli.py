import os
import sys
from contextlib import nullcontext

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import Error as DatabaseError

from contentbot.demo.isolation import throwaway_environment


def main() -> None:
    with throwaway_environment() if sys.argv[1:2] == ["demo"] else nullcontext():
        _run_command()


def _run_command() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "contentbot.settings")
    try:
        # Django would swallow a settings error here, and report every command as unknown.
        import contentbot.settings  # noqa: F401
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    try:
        execute_from_command_line(sys.argv)
    except DatabaseError as error:
        # From Django's own commands. `schema` needs Django to be set up, which it now is.
        from contentbot.ops.schema import explain

        sys.exit(explain(error))
