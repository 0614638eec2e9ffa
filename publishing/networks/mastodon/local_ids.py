"""The id that an account's own server has for a post.

Other software writes a post's address in many shapes, and a server can look one up only while its home is up. So an
id that came with a mention, or with publishing, is used first.
"""

from publishing.models import Mention, Part
from tenants.models import Connection


def local_id(connection: Connection, url: str) -> str | None:
    if not url or not connection.pk:
        return None
    own = Part.objects.for_chat(connection.chat_id).filter(delivery__connection=connection, url=url)
    mentions = Mention.objects.for_chat(connection.chat_id).filter(connection=connection, url=url)
    return own.values_list("remote_id", flat=True).first() or mentions.values_list("remote_id", flat=True).first()
