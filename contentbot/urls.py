from django.urls import include, path, re_path
from django.views.generic import RedirectView

from contentbot.admin.site import site
from contentbot.api.views import json_api, mcp
from contentbot.bot.inbox.webhook import webhook
from contentbot.cron.views import user_cron
from contentbot.ops.monitoring import metrics

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", site.urls),
    path("app/", include("contentbot.web.urls")),
    re_path("^api/v1/", json_api),
    re_path("^mcp/?$", mcp),
    path("internal/metrics", metrics),
    path("internal/user-cron", user_cron),
    path("telegram/webhook", webhook),
]
