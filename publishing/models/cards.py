from django.db import models

from publishing.models.deliveries import Delivery
from publishing.models.drafts import Draft
from publishing.models.videos import Video
from tenants.scoping import TenantOwned


class Card(TenantOwned):
    """A message in the user's chat that shows a draft, one of its deliveries or a video, and is kept up to date."""

    message_id = models.BigIntegerField()
    draft = models.ForeignKey(Draft, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    delivery = models.ForeignKey(Delivery, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    video = models.ForeignKey(Video, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    state = models.TextField(help_text="A summary of what it shows, to compare with how things stand.")
    media_seen = models.JSONField(default=list, blank=True, help_text="The files that were shown with it.")
    is_whole = models.BooleanField(default=True, help_text="It fitted in one message.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "message_id"], name="one_card_a_message")]

    def __str__(self) -> str:
        return f"Card {self.pk}"

    @property
    def number(self) -> int | None:
        """Of the delivery or the draft that it shows."""
        return Delivery.FIRST_NUMBER + self.delivery_id if self.delivery_id else self.draft_id
