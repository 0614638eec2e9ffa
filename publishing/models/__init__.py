from publishing.models.cards import Card
from publishing.models.drafts import Attempt, Draft, Hold, Media, Part, Stoppage, Version
from publishing.models.mentions import Inbox, Mention
from publishing.models.videos import Video
from publishing.models.voice import Correction, Voice

__all__ = [
    "Attempt",
    "Card",
    "Correction",
    "Draft",
    "Hold",
    "Inbox",
    "Media",
    "Mention",
    "Part",
    "Stoppage",
    "Version",
    "Video",
    "Voice",
]
