import json

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from contentbot.bot.inbox.receiving import webhook_secret
from contentbot.bot.inbox.turns import Answering
from contentbot.bot.inbox.updates import store
from contentbot.guard import is_same_secret, refuse

# Answers at once, without holding up Telegram's next delivery. The bot process picks up whatever this drops.
handling = Answering()


@csrf_exempt
@require_POST
def webhook(request: HttpRequest) -> HttpResponse:
    if not settings.TELEGRAM_WEBHOOK_URL or not settings.TELEGRAM_BOT_TOKEN:
        return refuse(404, "No webhook is configured.")
    if not is_same_secret(request.headers.get("X-Telegram-Bot-Api-Secret-Token", ""), webhook_secret()):
        return refuse(401, "The secret header is missing or wrong.")
    try:
        update = json.loads(request.body)
    except ValueError:
        update = None
    if not isinstance(update, dict) or type(update.get("update_id")) is not int:
        return refuse(400, "That is not a Telegram update.")
    for chat_id in store([update]):
        handling.submit(chat_id)
    return HttpResponse()
