"""What every stand-in has in common."""

import secrets
import string
import threading
from abc import ABC, abstractmethod

from .wire import Request, Response


class Service(ABC):
    def __init__(self) -> None:
        self.url = ""
        self.lock = threading.RLock()
        self.reset()

    @abstractmethod
    def reset(self) -> None:
        """Forget everything, and put the switches back."""

    @abstractmethod
    def identify(self, request: Request) -> None:
        """Fill in the caller, changing no state: faults are aimed by it before the request is applied."""

    @abstractmethod
    def handle(self, request: Request) -> Response:
        """Apply the request, or raise a Refusal."""

    @abstractmethod
    def server_error(self) -> Response: ...

    @abstractmethod
    def too_many_requests(self, seconds: float) -> Response: ...


def random_token(length: int) -> str:
    alphabet = string.ascii_letters + string.digits
    return "".join(alphabet[byte % len(alphabet)] for byte in secrets.token_bytes(length))
