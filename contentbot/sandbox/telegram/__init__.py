from .channel import Channel
from .chat import Chat
from .group import Group, Seat
from .models import Button, File, Message, Toast
from .service import Telegram

__all__ = ["Button", "Channel", "Chat", "File", "Group", "Message", "Seat", "Telegram", "Toast"]
