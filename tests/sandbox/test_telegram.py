import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine

from contentbot.sandbox import picture
from tests.support import specs


@pytest.fixture
def chat(sb):
    return sb.telegram.chat(1)


def keyboard(**button):
    return {"inline_keyboard": [[{"text": "✅ Publish", **button}]]}


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ({"text": "é<br>"}, 'Unsupported start tag "br" at byte offset 2'),
        ({"text": "1 < 2"}, 'Unsupported start tag ""'),
        ({"text": "cut <b"}, "Unclosed start tag"),
        ({"text": "<b>open"}, "Can't find end tag"),
        ({"text": "<b><i>x</b></i>"}, "Unmatched end tag"),
        ({"text": "<b> </b>"}, "message text is empty"),
        ({"text": "a" * 4097}, "message is too long"),
        ({"text": "<b></b>" * 5000 + "a"}, "text is too long"),
        ({"reply_markup": keyboard(callback_data="é" * 33)}, "BUTTON_DATA_INVALID"),
        ({"reply_markup": keyboard(url="http://localhost:8000/")}, "Wrong HTTP URL"),
        ({"chat_id": 2}, "chat not found"),
    ],
)
def test_refusals(bot, chat, message, reason):
    assert reason in bot("sendMessage", **{"chat_id": 1, "text": "hi", "parse_mode": "HTML"} | message)["description"]
    assert not chat.messages


def test_a_message_is_pressed_edited_and_deleted(sb, bot, chat):
    html = '<b>A &amp; B&#x27;s</b> <a href="https://x.com/?a=1&amp;b=2">link</a>&nbsp;'
    bot("sendMessage", chat_id=1, text=html, parse_mode="HTML", reply_markup=keyboard(callback_data="go"))
    message = chat.last
    assert (message.text, message.links) == ("A & B's link&nbsp;", ["https://x.com/?a=1&b=2"])
    with pytest.raises(LookupError, match="Publish"):
        chat.press("Delete")
    press = chat.press("Publish")["callback_query"]
    assert bot("answerCallbackQuery", callback_query_id=press["id"], text="Done")["ok"]
    assert "too old" in bot("answerCallbackQuery", callback_query_id=press["id"])["description"]
    assert [toast.text for toast in chat.toasts] == ["Done"]
    bot("editMessageText", chat_id=1, message_id=message.id, text="Sent")
    assert (message.text, message.buttons, message.edits) == ("Sent", [], 1)
    assert "not modified" in bot("editMessageText", chat_id=1, message_id=message.id, text="Sent")["description"]
    bot("deleteMessage", chat_id=1, message_id=message.id)
    assert not chat.messages
    chat.block()
    assert bot("sendMessage", chat_id=1, text="hi")["error_code"] == 403
    for request in sb.requests:
        specs.check_request(request)


@pytest.mark.parametrize("wrong", [{"txt": "a"}, {"text": 1}, {"reply_markup": keyboard(callback="a")}])
def test_the_specification_check_notices_mistakes(sb, bot, chat, wrong):
    bot("sendMessage", **{"chat_id": 1, "text": "hi"} | wrong)
    with pytest.raises(AssertionError):
        specs.check_request(sb.requests[0])


def test_a_long_poll_yields_to_a_second_poller_and_wakes_for_an_update(sb, bot, chat):
    with ThreadPoolExecutor() as pool:
        polls = [pool.submit(bot, "getUpdates", timeout=4) for _ in range(2)]
        while not any(poll.done() for poll in polls):
            time.sleep(0.005)
        update = chat.say("/start now")
        answers = sorted((poll.result() for poll in polls), key=lambda answer: answer["ok"])
    assert (answers[0]["error_code"], answers[1]["result"]) == (409, [update])
    assert update["message"]["entities"] == [{"type": "bot_command", "offset": 0, "length": 6}]
    assert bot("getUpdates")["result"] == [update]
    assert bot("getUpdates", offset=update["update_id"] + 1)["result"] == []
    bot("setWebhook", url="https://bot.invalid/hook")
    assert bot("getUpdates")["error_code"] == 409


def test_presses_expire_long_before_messages(bot, chat):
    said = chat.say("hello")
    chat.press_data("go")
    with time_machine.travel(time.time() + 151):
        assert bot("getUpdates")["result"] == [said]


def test_files_travel_both_ways(sb, http, bot, chat):
    file_id = chat.send_photo(picture("in"))["message"]["photo"][-1]["file_id"]
    path = bot("getFile", file_id=file_id)["result"]["file_path"]
    assert http.get(f"{sb.telegram.url}/file/bot{sb.telegram.token}/{path}").content == picture("in")
    large = chat.send_video(b"clip", size=21 * 2**20)["message"]["video"]["file_id"]
    assert "too big" in bot("getFile", file_id=large)["description"]

    album = [{"type": "photo", "media": file_id, "caption": "Two"}, {"type": "video", "media": "attach://clip"}]
    bot("sendMediaGroup", chat_id=1, media=json.dumps(album), files={"clip": b"clip"})
    bot("sendDocument", chat_id=1, files={"document": ("a.csv", b"a,b")})
    assert [message.media.data for message in chat.messages] == [picture("in"), b"clip", b"a,b"]
    for request in sb.requests:
        specs.check_request(request)


def test_rate_limits_hold_per_chat_and_per_bot(sb, bot, chat):
    sb.telegram.enforces_rate_limits = True
    with time_machine.travel(time.time() + 1, tick=False):
        assert [bot("sendMessage", chat_id=1, text="hi")["ok"] for _ in range(4)] == [True, True, True, False]
        sent = [bot("sendMessage", chat_id=sb.telegram.chat(n).id, text="hi") for n in range(2, 30)]
    assert sent[-1]["parameters"] == {"retry_after": 1}
    assert sb.telegram.rate_limited == 2
