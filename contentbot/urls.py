from django.contrib import admin
from django.urls import path
from django.views.generic import RedirectView

from contentbot.bot.views import webhook
from contentbot.cron.views import user_cron

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", admin.site.urls),
    path("internal/user-cron", user_cron),
    path("telegram/webhook", webhook),
]
