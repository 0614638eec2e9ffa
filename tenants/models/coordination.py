"""Rows through which processes take turns."""

from django.db import models


class Lease(models.Model):
    name = models.CharField(max_length=64, primary_key=True)
    token = models.UUIDField()
    expires_at = models.DateTimeField()
    seconds = models.IntegerField(null=True, blank=True, help_text="Its length: it may end no further ahead.")

    def __str__(self) -> str:
        return self.name


class Throttle(models.Model):
    key = models.CharField(max_length=100, primary_key=True)
    used = models.PositiveIntegerField(default=0)
    until = models.DateTimeField()
    seconds = models.IntegerField(null=True, blank=True, help_text="Its length: it may end no further ahead.")

    def __str__(self) -> str:
        return self.key
