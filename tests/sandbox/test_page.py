import pytest
from playwright.sync_api import expect

from contentbot.sandbox import picture
from tests.support.browser import browser_page


@pytest.mark.slow
def test_a_person_can_type_attach_and_press(sb, bot, ada):
    with browser_page() as page:
        sb.x.browser_user = ada.user
        page.goto(sb.chat_url(1))
        page.set_input_files("#file", {"name": "a.png", "mimeType": "image/png", "buffer": picture()})
        page.fill("#message", "<i>two</i>\nlines")
        page.press("#message", "Enter")
        [update] = bot("getUpdates", timeout=4)["result"]
        assert update["message"]["caption"] == "<i>two</i>\nlines"
        expect(page.locator(".own")).to_contain_text("<i>two</i>")

        markup = {"inline_keyboard": [[{"text": "Publish", "callback_data": "go"}]]}
        bot("sendMessage", chat_id=1, text="😀 <b>&lt;Draft&gt;</b>", parse_mode="HTML", reply_markup=markup)
        expect(page.locator(".bot b")).to_have_text("<Draft>")
        page.get_by_role("button", name="Publish").click()
        [press] = bot("getUpdates", offset=update["update_id"] + 1, timeout=4)["result"]
        bot("answerCallbackQuery", callback_query_id=press["callback_query"]["id"], text="Published")
        ada.tweet("<b>Hello</b>")
        expect(page.locator("#toast")).to_have_text("Published")
        expect(page.locator("#posts")).to_contain_text("<b>Hello</b>")

        page.locator(".bot").get_by_text("reply").click()
        page.fill("#message", "At 8")
        page.press("#message", "Enter")
        page.locator(".own", has_text="At 8").get_by_text("edit").click()
        expect(page.locator("#message")).to_have_value("At 8")
        page.fill("#message", "At 9")
        page.press("#message", "Enter")
        expect(page.locator(".own").last).to_contain_text("At 9")
        reply, edit = bot("getUpdates", offset=press["update_id"] + 1)["result"]
        assert "<Draft>" in reply["message"]["reply_to_message"]["text"]
        assert edit["edited_message"]["message_id"] == reply["message"]["message_id"]


def test_the_page_can_edit_a_message_and_reply_to_one(sb, http):
    for data in ({"text": "At 8"}, {"text": "At 9", "edit": "1"}, {"text": "Yes", "reply": "1"}):
        http.post(f"{sb.chat_url(1)}/send", data=data)

    first, second = sb.telegram.chat(1).own_messages
    assert (first.text, second.reply_to) == ("At 9", first)


def test_another_site_cannot_type_into_the_chat(sb, http):
    response = http.post(f"{sb.chat_url(1)}/send", data={"text": "hi"}, headers={"Origin": "http://elsewhere.invalid"})
    assert response.status_code == 403
    assert not sb.telegram.chat(1).own_messages
