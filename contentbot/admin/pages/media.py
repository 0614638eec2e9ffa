"""Pictures and videos. A stored file has no public address: it is served only here, to staff who may view it."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, path

from contentbot.admin.base import OwnedPage
from contentbot.admin.columns import badge, column, excerpt, link, moment, outside_link, user, yes_no
from contentbot.admin.permissions import require
from contentbot.admin.site import site
from publishing.media.storage import StorageDown, open_stored
from publishing.models import Media, Video


@admin.register(Media, site=site)
class MediaPage(OwnedPage[Media]):
    change_form_template = "admin/contentbot/media.html"
    list_display = (
        "__str__",
        "belongs_to",
        user,
        column("size", "size", filesizeformat),
        column("alt text", "alt_text", excerpt),
        column("generated", "is_generated", yes_no),
    )
    list_select_related = ("chat", "part__draft", "part__delivery", "removed_from")
    list_filter = ("kind", "is_generated")
    search_fields = ("alt_text",)
    hidden_fields = ("file", "telegram_file_id")

    def belongs_to(self, media: Media) -> str:
        owner = (media.part.delivery or media.part.draft) if media.part else media.removed_from
        return link(owner) if owner else ""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Media]:
        shown = super().get_queryset(request).exclude(part__draft__is_private=True)
        return shown.exclude(removed_from__is_private=True)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.file_view)
        return [path("<int:pk>/file/", view, name="media_file"), *super().get_urls()]

    def file_view(self, request: HttpRequest, pk: int) -> FileResponse | HttpResponse:
        require(self.has_view_permission(request))
        if (media := self.get_object(request, str(pk))) is None:
            raise Http404
        try:
            return FileResponse(open_stored(media), content_type=media.mime)
        except FileNotFoundError:
            raise Http404 from None
        except StorageDown as error:
            return HttpResponse(str(error), content_type="text/plain", status=503)


@admin.register(Video, site=site)
class VideoPage(OwnedPage[Video]):
    list_display = (
        "__str__",
        column("script", "script", excerpt),
        column("stage", "stage", badge),
        user,
        column("created", "created_at", moment),
        column("error", "error", excerpt),
    )
    list_select_related = ("chat", "draft")
    list_filter = ("status", "created_at")
    search_fields = ("script", "caption", "heygen_id", "error")
    fieldsets = (
        (None, {"fields": ("chat", "status", "error", "draft", "script", "caption", "look_name", "voice_name")}),
        ("Times", {"fields": ("created_at", "confirmed_at", "next_check_at", "publish_at")}),
        ("HeyGen", {"fields": ("may_be_ordered", "heygen_id", "page")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Video]:
        return super().get_queryset(request).prefetch_related("draft__deliveries")

    def page(self, video: Video) -> str:
        return outside_link(video.page_url, "Open on HeyGen") or "None"
