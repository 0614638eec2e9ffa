"""Stateful stand-ins for the outside services, served over real HTTP on loopback.

They are written from the services' published behaviour and share no code with the clients that they check.
"""

from .pictures import picture
from .sandbox import Sandbox
from .wire import Request

__all__ = ["Request", "Sandbox", "picture"]
