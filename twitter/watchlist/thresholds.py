"""A source's threshold is its own, or else its folder's, or else its user's default."""

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from tenants.models import Tenant
from twitter.digests.waiting import apply_thresholds
from twitter.models import Folder, Source


def inherit_thresholds(chat_id: int) -> None:
    """Call it after any change to what a source inherits. The result is stored, because every cycle reads it."""
    of_folder = Folder.objects.for_chat(chat_id).filter(pk=OuterRef("folder")).values("threshold")
    of_user = Tenant.objects.filter(pk=chat_id).values("default_threshold")
    following = Source.objects.for_chat(chat_id).filter(has_own_threshold=False)
    following.update(threshold=Coalesce(Subquery(of_folder), Subquery(of_user)))
    apply_thresholds(chat_id)
