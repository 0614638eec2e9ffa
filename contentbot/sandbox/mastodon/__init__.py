from .models import Post, User
from .service import Mastodon

__all__ = ["Mastodon", "Post", "User"]
