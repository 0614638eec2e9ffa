from .app import ChatPage
from .timelines import Timelines

__all__ = ["ChatPage", "Timelines"]
