"""Each screen in Chromium, on a phone and on a desk. A script error, a policy violation or an axe finding fails."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connections
from playwright.sync_api import expect

from contentbot.demo import history
from contentbot.web.models import WebSession
from tests.support.accounts import Elsewhere
from tests.support.browser import browser_page
from tests.support.media_samples import jpeg
from tests.support.people import command, do, run_bot
from tests.web.test_getting_in import init_data
from twitter.models import Feedback, Source

pytestmark = pytest.mark.slow

RULES = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
AWKWARD = "مرحبا بالعالم 🐌 " + "unbroken" * 12


def aside(work, *args):
    """Django refuses to use the database in the thread that runs Playwright's event loop."""

    def run():
        try:
            return work(*args)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def sign_in(page, server, person):
    page.goto(server.url + urlsplit(aside(command, "login_link", person.id).strip()).path)
    press(page, "Sign in")
    see(page, "Near misses")


@contextmanager
def watched_page(server, width):
    surprises = []
    with browser_page(viewport={"width": width, "height": 800}, reduced_motion="reduce") as page:
        page.on("pageerror", lambda error: surprises.append(error))
        # A violation of the policy is logged. So is a status of 400 or more, which some tests bring about.
        page.on("console", lambda said: "Content Security Policy" in said.text and surprises.append(said.text))
        page.on("request", lambda request: request.url.startswith(server.url) or surprises.append(request.url))
        yield page
    assert surprises == []


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def see(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def check(page):
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    page.emulate_media(color_scheme="light")
    found = Axe().run(page, options=RULES).response["violations"]
    # Only the colours differ in the dark, and axe is on the page by now.
    page.emulate_media(color_scheme="dark")
    found += page.evaluate("axe.run({runOnly: ['color-contrast', 'link-in-text-block']})")["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], page.url


@pytest.mark.parametrize("width", [390, 1280])
def test_each_screen_does_its_job(sb, ada, bob, live_server, width):
    Elsewhere(ada)
    history.invent(sb, ada.tenant)
    bob.schedule("Only for Bob", at="in 2h")
    Source.objects.for_chat(ada.id).filter(handle="Clockwork Weekly").update(handle=AWKWARD, last_error=AWKWARD)

    with watched_page(live_server, width) as page:
        sign_in(page, live_server, ada)
        page.keyboard.type("j+")
        expect(page.get_by_role("button", name="More like this").first).to_have_attribute("aria-pressed", "true")
        check(page)
        page.keyboard.type("jo")
        page.wait_for_url("**/items/*/")
        check(page)

        page.keyboard.type("gs")
        see(page, "Failing:")
        page.get_by_label("The Snail Gazette").first.check()
        see(page, "1 selected")
        check(page)
        press(page, "Pause")
        see(page, "Paused 1 source")

        press(page, "Write", "link")
        press(page, "New draft", "link")
        page.get_by_role("textbox", name="Text").fill(AWKWARD)
        see(page, "Saved")
        page.get_by_label("Add pictures").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": jpeg()})
        page.get_by_label("Alt text").first.fill("A snail")
        if width < 960:
            check(page)
            press(page, "Preview")
        see(page, "Alt: A snail")
        check(page)
        press(page, "Publish…")
        see(page, "Ready to go?")
        check(page)
        press(page, "Publish now")
        see(page, "publishing…")
        aside(run_bot)
        expect(page.get_by_role("heading", name="Published")).to_be_visible()

        press(page, "Calendar", "link")
        see(page, "Registration for")
        check(page)
        if width < 960:
            press(page, "Move the post", "link")
            page.get_by_label("Or choose a day").fill(aside(lambda: f"{ada.drafts.last().created_at.year + 1}-06-01"))
            press(page, "Choose")
        else:
            page.locator("[draggable]").first.drag_to(page.locator(".slot").last, source_position={"x": 8, "y": 8})
        see(page, "Move to")
        check(page)
        press(page, "Move to")
        see(page, "Moved to")
        press(page, "Month", "link")
        page.wait_for_url("**view=month**")
        check(page)

        press(page, "Inbox", "link")
        press(page, "See the remedies", "link")
        expect(page.get_by_role("button", name="Keep")).to_be_visible()
        page.get_by_text("Reply", exact=True).first.click()
        check(page)
        press(page, "Keep")
        see(page, "Confirmed")

        press(page, "Results", "link")
        see(page, "Best posts")
        check(page)

    assert ada.posted == [AWKWARD] and Feedback.unscoped.get().chat_id == ada.id
    assert not ada.deliveries.filter(status="held") and bob.drafts.get().revision == 2


def test_typing_outlives_a_dropped_connection_an_ended_login_and_a_change_in_the_chat(ada, bob, live_server):
    ada.say("Original")
    editor = f"{live_server.url}/app/drafts/{ada.drafts.get().pk}/"

    def stored():
        return aside(lambda: ada.drafts.get().text)

    with watched_page(live_server, 390) as page:
        sign_in(page, live_server, ada)
        page.goto(editor)
        field, status = page.get_by_role("textbox", name="Text"), page.locator("#status")

        page.context.set_offline(True)
        field.fill("Typed in a tunnel")
        see(page, "There is no connection")
        page.context.set_offline(False)
        expect(status).to_have_text("Saved")
        assert stored() == "Typed in a tunnel"

        aside(lambda: WebSession.unscoped.all().delete())
        field.fill("Typed while signed out")
        see(page, "You are signed out")
        sign_in(page, live_server, ada)
        page.goto(editor, wait_until="commit")
        expect(field).to_have_value("Typed while signed out")
        assert stored() == "Typed while signed out"

        aside(run_bot)
        aside(do, ada, "Edit", ">From the chat")
        field.fill("Mine")
        see(page, "From the chat")
        check(page)
        page.reload(wait_until="commit")
        press(page, "Keep mine")
        expect(status).to_have_text("Saved")
        assert stored() == "Mine" and page.evaluate("localStorage.length") == 0


def test_the_mini_app_signs_in_and_takes_telegrams_theme(ada, bob, live_server, settings):
    settings.PUBLIC_URL = "https://bot.example.com"
    given = {"tgWebAppData": init_data(settings, ada.id), "tgWebAppThemeParams": json.dumps({"bg_color": "#17212b"})}
    with watched_page(live_server, 390) as page:
        page.goto(f"{live_server.url}/app/telegram/#{urlencode(given)}", wait_until="commit")
        see(page, "Add a source")
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        assert page.url == f"{live_server.url}/app/"
