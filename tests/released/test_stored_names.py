"""Names that releases left in Telegram and in databases. These are release 1's; `record.py` keeps the later ones.

A button or a command stays for good. A question, a job or a notice goes only with a migration of its rows.
"""

import inspect
from importlib import import_module
from itertools import product

import pytest
from django.apps import apps

import contentbot.bot.handlers  # noqa: F401 - registers them
from contentbot.api import jobs as api_jobs
from contentbot.bot import routes
from contentbot.bot.outbox.notices import deliver_next
from tenants.models import Notice
from tests.released.releases import Release
from tests.support.people import run_bot
from twitter.models import Source
from twitter.polling.storing import store_troubles

ACCOUNT_FIELDS = "tone|language|hashtags|persona|topics|style|recent_themes"
# Each argument is its name and the values that it may have.
DRAFT = "draft_id=7 revision=8"
VIDEO = "video_id=7 revision=8"
BUTTONS = {
    "account": "account_id=7 menu=main|threshold|overview|remove",
    "add_part": DRAFT,
    "alt": f"{DRAFT} media_id=9",
    "at": f"{DRAFT} timestamp=1802253600",
    "build_voice": "",
    "clear": "field=interests|quiet|digest_times|profile|banned",
    "comment": "tweet_id=7",
    "connect": "service=x|gemini|heygen",
    "dates": "message_id=7 day_first=0|1",
    "delete": DRAFT,
    "describe": f"account_id=7 field={ACCOUNT_FIELDS}",
    "detach": f"{DRAFT} media_id=9",
    "draw": DRAFT,
    "edit": f"{DRAFT} position=0",
    "forget": "asked_at=1802253600",
    "go": "screen=help|accounts|drafts|queue|status|settings|spend|missed|taste|voice",
    "image": DRAFT,
    "import": "message_id=7",
    "list": "listing=accounts|drafts|queue page=2",
    "menu": f"{DRAFT} menu=main|parts|take_down",
    "mute": "account_id=7",
    "open": "draft_id=7",
    "page": "digest_id=7 page=2",
    "publish": DRAFT,
    "quote": f"{DRAFT} with_link=0|1",
    "rate": "tweet_id=7 liked=0|1",
    "remove_part": f"{DRAFT} position=1",
    "reset_taste": "is_confirmed=0|1",
    "resolve": "hold_id=7 answer=send|keep|look",
    "review": "draft_id=7",
    "rewrite": DRAFT,
    "schedule": DRAFT,
    "set": "field=zone|interests|budget|page_size|quiet|digest_times|slots|preferences|profile|banned",
    "sign_in": "",
    "skip": "step=x|gemini|zone|interests|budget|accounts",
    "slot": DRAFT,
    "split": DRAFT,
    "switch": "setting=native_quotes|summary is_on=0|1",
    "take_down": DRAFT,
    "tone": f"{DRAFT} tone=shorter|plainer|punchier|warmer",
    "tune": "account_id=7 setting=threshold|auto_approve|use_picture value=1",
    "undescribe": f"account_id=7 field={ACCOUNT_FIELDS}",
    "undo": DRAFT,
    "unschedule": DRAFT,
    "video": "video_id=7 menu=main|look|voice page=2",
    "video_discard": VIDEO,
    "video_pick": f"{VIDEO} option=look|voice index=3",
    "video_render": VIDEO,
    "video_reopen": VIDEO,
    "video_text": f"{VIDEO} field=script|caption",
    "video_topic": "",
    "watch": "",
    "watching": "account_id=7 change=pause|resume|remove",
}
ANSWERS = {
    "await_decision": "file_id message_id day_first fingerprint",
    "take_account_text": "account_id field",
    "take_alt_text": "draft_id revision media_id",
    "take_handles": "",
    "take_image_description": "draft_id revision",
    "take_instruction": "draft_id revision",
    "take_key": "service so_far",
    "take_more_media": "draft_id position album",
    "take_part": "draft_id revision",
    "take_pin": "request",
    "take_rest_of_paste": "draft_id position until",
    "take_script": "",
    "take_setting": "field",
    "take_text": "draft_id revision position",
    "take_time": "draft_id revision",
    "take_topic": "",
    "take_video_text": "video_id revision field",
    "take_why_link": "",
}
JOBS = {
    "add_media": "draft_id position file_id",
    "build_voice": "",
    "check_keys": "keys",
    "check_pin": "request pin",
    "comment_on": "post_id handle angle",
    "draw": "draft_id revision description",
    "look_up_handles": "text",
    "look_up_zone": "place",
    "order_video": "video_id",
    "prepare_video": "script topic",
    "preview": "file_id message_id day_first",
    "remove_from_x": "draft_id",
    "request_pin": "",
    "rewrite": "draft_id revision instruction",
    "schedule_rows": "file_id day_first fingerprint",
    "transcribe": "file_id mime",
}
# `test_retired_names.py` follows the rows that had these names.
MIGRATED = {"await_decision", "remove_from_x", "schedule_rows", "take_rest_of_paste"}
COMMANDS = "accounts cancel drafts export forget help missed pause queue resume settings spend start status taste video"
COMMANDS += " voice watch why"

WHEN = "2027-02-10T11:45:00+00:00"
DRAFT_MENUS = "main parts take_down schedule edit add_part rewrite image alt"
DRAFT_NEWS = "stale too_late_to_edit video_ready arrived_late"
SETTINGS = "zone interests budget page_size quiet digest_times slots preferences profile banned"
PLAIN_NOTICES = """
    accounts ask_handles ask_why crashed disabled drafts exporting gone help interrupted key_deleted missed paused queue
    resumed settings spend status taste too_busy undeliverable unknown_command unsupported voice zone_set
"""
# The kind, its data with the ids of Ada's rows in `release_1.zip`, and words that come from that data.
NOTICES = [
    *((kind, {}, "") for kind in PLAIN_NOTICES.split()),
    *((kind, {"page": 1}, "") for kind in ("accounts", "drafts", "queue")),
    *(("account", {"account_id": 1, "menu": menu}, "nasa") for menu in ("main", "threshold", "overview", "remove")),
    ("account", {"account_id": 1}, "nasa"),
    *(("ask_account_text", {"account_id": 1, "handle": "nasa", "field": f}, "") for f in ACCOUNT_FIELDS.split("|")),
    ("ask_forget", {"asked_at": 1802253600}, ""),
    ("ask_key", {"service": "x", "wanted": "X_API_KEY", "have": 0, "can_sign_in": True}, "X"),
    ("ask_key", {"service": "gemini", "wanted": "GEMINI_API_KEY", "have": 0, "can_sign_in": False}, "Gemini"),
    ("ask_key", {"service": "heygen", "wanted": "HEYGEN_API_KEY", "have": 0, "can_sign_in": False}, "HeyGen"),
    ("ask_pin", {"url": "https://api.x.com/oauth/authorize?oauth_token=a"}, ""),
    *(("ask_setting", {"field": field}, "") for field in SETTINGS.split()),
    *(("ask_video_text", {"field": field}, "") for field in ("topic", "script", "caption")),
    ("cancelled", {"was_asking": True}, ""),
    ("connected", {"services": ["x", "gemini", "heygen"]}, "@ada"),
    ("digest", {"digest_id": 1}, "Liftoff"),
    ("digest_update", {"digest_id": 1}, ""),
    *(("draft", {"draft_id": 8, "menu": menu, "position": 0, "media_seen": []}, "") for menu in DRAFT_MENUS.split()),
    *(("draft", {"draft_id": 8, "news": news}, "Waiting for") for news in DRAFT_NEWS.split()),
    ("draft", {"draft_id": 8, "news": "file_failed", "note": "A remark"}, "A remark"),
    ("draft", {"draft_id": 8, "news": "file_too_big", "file_size": 30_000_000}, "MB"),
    ("error", {"message": "A cause", "is_asking": True, "needs_keys": True}, "A cause"),
    *(("export", {"name": name}, name) for name in ("drafts.csv", "spend.csv", "profile.json")),
    ("export", {"name": "accounts.csv"}, "sources.csv"),
    ("imported", {"count": 12}, "12"),
    ("muted", {"account_id": 1, "handle": "nasa"}, "nasa"),
    ("outcome", {"draft_id": 2}, "Published"),
    ("posts_skipped", {"handle": "nasa", "limit": 100, "start": WHEN, "end": WHEN}, "nasa"),
    ("problem", {"reason": "x_keys", "message": "A cause"}, "A cause"),
    ("problem", {"reason": "budget_reached", "message": ""}, "budget"),
    ("problem_cleared", {"reason": "x_keys"}, ""),
    ("restored", {"since": WHEN}, "11:45"),
    ("setup_done", {"has_gemini": True}, ""),
    ("summary", {"until": WHEN}, ""),
    ("taste", {"is_confirming": True}, ""),
    ("video", {"video_id": 1}, "Hello there"),
    *(("video", {"video_id": 1, "menu": menu, "page": 1}, "Hello there") for menu in ("main", "look", "voice")),
    ("videos", {"has_key": True}, ""),
    ("watched", {"added": ["esa"], "already": [], "unknown": []}, "@esa"),
    ("watched", {"added": [], "already": ["nasa"], "unknown": []}, "@nasa"),
    ("watched", {"added": [], "already": [], "unknown": ["nobody"]}, "nobody"),
    ("welcome", {"is_new": True}, ""),
    ("why", {"post_id": 2153433795796140033, "handle": "nasa"}, "scored 9"),
    *(("working", {"job": job}, "") for job in JOBS),
]


# A button carries only the values, in order, so a parameter may take a new name.
PARAMETERS = {"account_id": "source_id", "paid_accounts": "paid_sources"}
RELEASE_2 = Release(2).outside


@pytest.mark.parametrize(("action", "arguments"), [*BUTTONS.items(), *RELEASE_2["buttons"]])
def test_a_button_that_was_sent_still_means_the_same(action, arguments):
    choices = dict(argument.split("=") for argument in arguments.split())
    for values in product(*(choice.split("|") for choice in choices.values())):
        press = routes.parse_press(":".join([action, *values]))

        assert press, values
        handler, parsed = press
        bound = inspect.signature(handler).bind("chat", *parsed).arguments
        expected = [int(value) if value.isdigit() else value for value in values]
        assert [bound[PARAMETERS.get(name, name)] for name in choices] == expected


@pytest.mark.parametrize(
    ("stored", "handlers"),
    [
        (ANSWERS, routes.answers),
        (JOBS, routes.jobs),
        (dict(RELEASE_2["answers"]), routes.answers),
        (dict(RELEASE_2["jobs"]), routes.jobs),
    ],
)
def test_a_stored_question_or_job_still_fits_its_handler(stored, handlers):
    for name in stored.keys() - MIGRATED - api_jobs.works.keys():
        assert inspect.signature(handlers[name]).bind("chat", "text or context", **dict.fromkeys(stored[name].split()))


def test_no_command_has_gone():
    assert {*COMMANDS.split(), *RELEASE_2["commands"].split()} <= set(routes.commands)


@pytest.mark.slow
@pytest.mark.parametrize("release", [Release(1)])
def test_a_notice_that_was_waiting_is_still_put_into_words(cast, upgraded, wait):
    ada = cast.ada
    notices = Notice.objects.for_chat(ada.id)
    wait(minutes=1)
    store_troubles(ada.id, dict.fromkeys(Source.objects.for_chat(ada.id), ("It is protected.", "protected")))

    for kind, data, words in NOTICES:
        seen = len(ada.chat.messages)
        notice = notices.create(kind=kind, data=data, is_answer=True)
        import_module("contentbot.bot.migrations.0007_sources_by_name").rename(apps, None)
        assert deliver_next(ada.id, answers=True)

        notice.refresh_from_db()
        text = "".join(message.text for message in ada.chat.messages[seen:])
        assert (notice.status, notice.error) == ("sent", ""), (kind, data)
        assert words in text and (text or kind == "digest_update"), (kind, data)
        assert kind == "gone" or "no longer here" not in text, (kind, data)

    shown = [notices.create(kind="help", is_answer=True) for _ in range(2)]
    run_bot()
    seen = len(ada.chat.messages)
    for data in ({"message_id": ada.last.id}, {"notice_id": shown[0].pk}):
        notices.create(kind="erase", data=data, is_answer=True)
    run_bot()
    assert len(ada.chat.messages) == seen - 2
