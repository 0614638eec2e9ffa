from django.db import models
from django.db.models import Q
from django.utils import timezone

from tenants.scoping import TenantOwned

X = "x"
MAX_HANDLE = 300


class Connection(TenantOwned):
    """One account that a user can publish to. The row outlives disconnecting, since posts name it."""

    network = models.CharField(max_length=20)
    network_title = models.CharField(
        max_length=50, blank=True, default="", db_default="", help_text="If its key does not say it."
    )
    server = models.CharField(max_length=500, blank=True)
    remote_id = models.CharField(max_length=300, help_text="What the network calls the account, whatever its handle.")
    handle = models.CharField(max_length=MAX_HANDLE)
    limits = models.JSONField(default=dict, blank=True, help_text="What its server said that it takes.")

    is_reader = models.BooleanField(default=False, help_text="Its keys also read the user's sources on X.")
    is_default = models.BooleanField(default=False, help_text="New drafts start with it.")
    slots = models.JSONField(default=list, blank=True, help_text="Its own weekly posting times. Empty: the user's.")
    voice = models.TextField(blank=True, help_text="How to write for it. Empty: in the user's voice.")

    # The last failure that stopped its queue. It is forgotten when a post goes out.
    stop_error = models.TextField(blank=True)
    stop_tries = models.PositiveIntegerField(default=0)
    stopped_at = models.DateTimeField(null=True, blank=True)
    stopped_until = models.DateTimeField(null=True, blank=True)
    is_stop_firm = models.BooleanField(default=False, help_text="The network said how long to wait.")

    connected_at = models.DateTimeField(default=timezone.now)
    disconnected_at = models.DateTimeField(null=True, blank=True)
    replaced_by = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.SET_NULL, related_name="+", help_text="Its drafts ask for this."
    )

    class Meta:
        ordering = ["connected_at", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["chat", "network", "server", "remote_id"], name="one_row_an_account"),
            models.UniqueConstraint(fields=["chat"], condition=Q(is_reader=True), name="one_reader_a_user"),
            models.CheckConstraint(
                condition=Q(replaced_by=None) | Q(disconnected_at__isnull=False), name="replaced_is_disconnected"
            ),
        ]

    def __str__(self) -> str:
        return f"@{self.handle} on {self.network_name}"

    @property
    def network_name(self) -> str:
        return self.network_title or self.network.replace("_", " ").capitalize()

    @property
    def is_connected(self) -> bool:
        return self.disconnected_at is None

    @property
    def is_stopped(self) -> bool:
        return self.stopped_until is not None and self.stopped_until > timezone.now()

    @property
    def x_user_id(self) -> int | None:
        """X names an account by its number."""
        return int(self.remote_id) if self.network == X and self.remote_id else None

    @property
    def fitting_key(self) -> str:
        """The same for accounts that take the same files."""
        return f"{self.network} {self.server}" + " premium" * bool(self.limits.get("is_premium"))

    @property
    def problem_reason(self) -> str:
        return f"account_{self.pk}"

    @property
    def activity(self) -> str:
        """What its problems are filed under, so that only its own success clears them."""
        return f"publishing:{self.pk}"
