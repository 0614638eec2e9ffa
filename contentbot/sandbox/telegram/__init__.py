from .chat import Chat
from .models import Button, File, Message, Toast
from .service import Telegram

__all__ = ["Button", "Chat", "File", "Message", "Telegram", "Toast"]
