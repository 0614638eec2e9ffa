from django.db import models
from django.utils import timezone

from tenants.scoping import TenantOwned


class Role(models.TextChoices):
    """Each may do all that the ones before it may."""

    WRITER = "writer"
    APPROVER = "approver"
    OWNER = "owner"

    def covers(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Member(TenantOwned):
    """A person in a team. The row outlasts their role, since posts say who wrote and who approved them."""

    user_id = models.BigIntegerField(null=True, blank=True, db_index=True, help_text="Telegram's. Erased by /forget.")
    name = models.CharField(max_length=130, blank=True)
    role = models.CharField(max_length=8, choices=Role, blank=True, help_text="Empty once they have left.")
    joined_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["chat", "user_id"], name="one_member_a_person"),
            models.CheckConstraint(
                condition=models.Q(role="") | models.Q(user_id__isnull=False), name="only_a_person_has_a_role"
            ),
        ]

    def __str__(self) -> str:
        return self.name or (f"User {self.user_id}" if self.user_id else "A former member")

    def has(self, role: Role) -> bool:
        return bool(self.role) and Role(self.role).covers(role)


class TeamLink(TenantOwned):
    """A user's one-use code, which makes a team of the group that it is sent to."""

    digest = models.CharField(max_length=64, editable=False)
    is_invited = models.BooleanField(default=False, help_text="One of the operator's invites was used for it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["chat"], name="one_team_link_a_user")]

    def __str__(self) -> str:
        return f"Team link {self.pk}"
