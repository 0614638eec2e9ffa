from .models import Post, User
from .service import Bluesky

__all__ = ["Bluesky", "Post", "User"]
