from .app import ChatPage

__all__ = ["ChatPage"]
