from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from tenants.scoping import TenantOwned


class Folder(TenantOwned):
    """A group of one user's sources. A source is in at most one."""

    MAX_NAME = 100

    name = models.CharField(max_length=MAX_NAME)
    threshold = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10)],
        help_text="For its sources that have none of their own. Without one, they follow the user's default.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat", "name"], name="one_folder_a_name")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def called(cls, chat_id: int, name: str) -> "Folder | None":
        """Whatever the case of the letters, which SQLite knows only for ASCII."""
        return next((each for each in cls.objects.for_chat(chat_id) if each.name.casefold() == name.casefold()), None)

    @classmethod
    def named(cls, chat_id: int, name: str) -> "Folder":
        return cls.called(chat_id, name) or cls.objects.for_chat(chat_id).get_or_create(name=name)[0]
