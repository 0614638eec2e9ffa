from publishing.models.drafts import Attempt, Draft, Hold, Media, Part
from publishing.models.videos import Video
from publishing.models.voice import Correction, Voice

__all__ = ["Attempt", "Correction", "Draft", "Hold", "Media", "Part", "Video", "Voice"]
