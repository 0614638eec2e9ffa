"""Reading a stranger's file in a process of its own, which the system stops at a cap on CPU time and on memory.

A few bytes can cost a decoder minutes or gigabytes, in more ways than can be checked for beforehand.
"""

import os
import pickle
import resource
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

CPU_SECONDS = 8
MEMORY_BYTES = 400 * 2**20
# By the clock there is more time, so that a busy machine does not refuse a good file.
_PATIENCE_SECONDS = 60

_Result = TypeVar("_Result")


def confined(function: Callable[..., _Result], *arguments: Any, too_costly: Exception) -> _Result:
    """Call a module's function under the caps. Return or raise what it does, or else raise `too_costly`."""
    try:
        output = subprocess.run(
            [sys.executable, "-P", "-Wignore", "-m", __name__],
            input=pickle.dumps((function, arguments)),
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=_PATIENCE_SECONDS,
            check=True,
        ).stdout
    except subprocess.SubprocessError:
        raise too_costly from None
    result, failure = pickle.loads(output)
    if failure is None:
        return result
    # Pickle would call the class with the error's message, which is not what every one takes.
    kind, args, attributes = failure
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(attributes)
    raise too_costly if isinstance(error, MemoryError) else error


def _answer() -> None:
    for limit, cap in (
        (resource.RLIMIT_CPU, CPU_SECONDS),
        (resource.RLIMIT_DATA, MEMORY_BYTES),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # a lower cap is in force already
            resource.setrlimit(limit, (cap, cap))
    function, arguments = pickle.load(sys.stdin.buffer)
    outcome: tuple[Any, Any]
    try:
        outcome = function(*arguments), None
    except MemoryError:
        outcome = None, (MemoryError, (), {})
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        outcome = None, (type(error), error.args, vars(error))
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _answer()
