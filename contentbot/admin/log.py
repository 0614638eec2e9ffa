"""The log of what staff did. It names users and their accounts, so a user's entries go when they are erased."""

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import TextField
from django.db.models.functions import Cast

from tenants.models import Tenant
from tenants.scoping import TenantOwned


def forget_user(instance: Tenant, **_: object) -> None:
    LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(Tenant), object_id=instance.pk).delete()
    for kind in ContentType.objects.filter(pk__in=LogEntry.objects.values("content_type")):
        if (model := kind.model_class()) and issubclass(model, TenantOwned):
            theirs = model.objects.for_chat(instance.pk).values(as_text=Cast("pk", TextField()))
            LogEntry.objects.filter(content_type=kind, object_id__in=theirs).delete()
