"""The page that waits for a job."""

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from contentbot.web import jobs
from contentbot.web.door import Visit, go, is_htmx, page
from contentbot.web.models import WebJob
from contentbot.web.pages import show


@require_safe
@page
def waiting(request: Visit, job_id: int) -> HttpResponse:
    row = WebJob.objects.for_chat(request.chat_id).get(pk=job_id, user_id=request.web_session.user_id)
    if row.job_id:
        return (
            HttpResponse(status=204)
            if is_htmx(request)
            else show(request, "waiting", "", {"doing": jobs.doings[row.name]})
        )
    if is_htmx(request):
        # Loading this address again leaves no page in the history that Back would bounce off.
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    outcome = jobs.Outcome(**row.unseal())
    return go(request, outcome.url, outcome.text, is_error=outcome.is_error)
