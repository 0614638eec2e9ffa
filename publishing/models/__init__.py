from publishing.models.drafts import Attempt, Draft, Hold, Media, Part, Stoppage
from publishing.models.videos import Video
from publishing.models.voice import Correction, Voice

__all__ = ["Attempt", "Correction", "Draft", "Hold", "Media", "Part", "Stoppage", "Video", "Voice"]
