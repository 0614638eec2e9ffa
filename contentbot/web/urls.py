from django.urls import path

from contentbot.web.views import (
    calendar,
    drafts,
    editor,
    entering,
    files,
    inbox,
    reading,
    results,
    sending,
    sources,
    waiting,
)

app_name = "web"
urlpatterns = [
    path("", reading.stream, name="read"),
    path("items/<int:item_id>/", reading.item, name="item"),
    path("sources/", sources.listing, name="sources"),
    path("sources/add/", sources.add, name="add_sources"),
    path("sources/change/", sources.change, name="change_sources"),
    path("sources/offers/<int:offer_id>/", sources.decide_on_offer, name="offer"),
    path("drafts/", drafts.listing, name="drafts"),
    path("drafts/new/", editor.editor, name="new_draft"),
    path("drafts/<int:number>/", editor.editor, name="draft"),
    path("drafts/<int:number>/send/", sending.send, name="send"),
    path("drafts/<int:number>/move/", calendar.move, name="move"),
    path("calendar/", calendar.calendar, name="calendar"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/mentions/<int:mention_id>/", inbox.answer, name="mention"),
    path("results/", results.results, name="results"),
    path("media/<int:media_id>/", files.media, name="media"),
    path("picture/", files.picture, name="picture"),
    path("jobs/<int:job_id>/", waiting.waiting, name="waiting"),
    path("you/", entering.you, name="you"),
    path("switch/", entering.switch, name="switch"),
    path("sign-in/<slug:secret>/", entering.sign_in, name="sign_in"),
    path("sign-out/", entering.sign_out, name="sign_out"),
    path("telegram/", entering.launch, name="launch"),
]
