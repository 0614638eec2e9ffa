import gc
import io
import os
import sys
from contextlib import ExitStack

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import Error as DatabaseError

from contentbot.demo.isolation import demo_environment, preview_environment

_ISOLATED = {"demo": demo_environment, "preview": preview_environment}


def main() -> None:
    # Start-up makes many objects and little garbage, and by default the collector would walk them over and over.
    gc.set_threshold(50_000)
    # A command prints the user's own words after its work is done, so a narrow encoding must not fail it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with ExitStack() as stack:
        try:
            if isolation := _ISOLATED.get("".join(sys.argv[1:2])):
                stack.enter_context(isolation())
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "contentbot.settings")
            # Django would swallow a settings error here, and report every command as unknown.
            import contentbot.settings  # noqa: F401
        except ImproperlyConfigured as error:
            sys.exit(str(error))
        _run_command()
    # The process is about to end, and Python would first search all its objects for garbage.
    gc.freeze()


def _run_command() -> None:
    try:
        execute_from_command_line(sys.argv)
    except DatabaseError as error:
        # From Django's own commands. `schema` needs Django to be set up, which it now is.
        from contentbot.ops.schema import explain

        sys.exit(explain(error))
