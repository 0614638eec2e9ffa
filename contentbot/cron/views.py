import json

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from contentbot.cron.manual import run_now
from contentbot.guard import refuse, requires_admin_secret
from tenants.errors import InvalidInput
from tenants.runtime.leases import Busy
from tenants.users import UnknownUser, parse_chat_id


@require_POST
@requires_admin_secret
def user_cron(request: HttpRequest) -> HttpResponse:
    try:
        return JsonResponse(run_now(_chat_id(request)).as_json())
    except UnknownUser as error:
        return refuse(404, str(error))
    except InvalidInput as error:
        return refuse(400, str(error))
    except Busy:
        return refuse(409, "This user's cycle is already running.")


def _chat_id(request: HttpRequest) -> int:
    given = request.GET.getlist("chatId")
    try:
        body = json.loads(request.body) if request.body.strip() else {}
    except (ValueError, RecursionError):
        body = None
    if isinstance(body, dict):
        given += [body["chatId"]] if "chatId" in body else []
    elif not given:
        raise InvalidInput('The body must be a JSON object, such as {"chatId": 123}.')
    chat_ids = set(map(parse_chat_id, given))
    if len(chat_ids) != 1:
        raise InvalidInput("Give one chatId, in the JSON body or the query.")
    return chat_ids.pop()
