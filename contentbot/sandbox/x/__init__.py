from .models import Keys, Media, Post, User
from .service import X

__all__ = ["Keys", "Media", "Post", "User", "X"]
