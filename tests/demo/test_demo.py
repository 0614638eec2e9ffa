import os
import signal

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from contentbot.sandbox import Sandbox
from tests.support.browser import browser_page
from tests.support.people import command
from tests.support.processes import PATIENCE_SECONDS, Running


@pytest.fixture
def real_install(tmp_path, running_sandbox):
    """An environment and a `.env` of which the demo must use nothing. It must also leave nothing behind."""
    running_sandbox.reset()
    (tmp_path / ".env").write_text("DATABASE_URL=not a database\nTELEGRAM_WEBHOOK_URL=http://127.0.0.1:9\n")
    env = {
        **os.environ,
        **running_sandbox.environment(),
        "CONTENTBOT_HOME": str(tmp_path / "home"),
        "CONTENTBOT_ENV_FILE": "",
        "DATABASE_URL": f"sqlite:///{tmp_path}/real.sqlite3",
        "DJANGO_SETTINGS_MODULE": "contentbot.settings",
        "TMPDIR": str(tmp_path),
    }
    yield {"env": env, "cwd": tmp_path}
    assert [path.name for path in tmp_path.iterdir()] == [".env"]
    assert not running_sandbox.requests


@pytest.mark.slow
def test_it_shows_what_each_chat_received_and_what_reached_each_network(real_install):
    with Running("demo", **real_install) as demo:
        assert (demo.wait(), demo.log, demo.family()) == (0, "", [])
        opening, ada, bob, x, bluesky, mastodon = demo.printed.split("\n━━ ")

    assert "simulated" in opening and "scores" in opening
    assert "@demo_mooncheese" in ada and "@demo_mooncheese" not in bob
    for chat in (ada, bob):
        assert any("Lighthouse Log" in message and "@demo_dragonmail" in message for message in chat.split("╰─"))
    assert all("worth a look" in chat and "Published" in chat for chat in (ada, bob))
    assert (x.count("│ @demo_ada"), x.count("│ @demo_bob")) == (1, 2)
    assert all(network.count("simulated take") == 1 for network in (x, bluesky, mastodon))


def test_it_refuses_a_home_that_is_not_its_own():
    with pytest.raises(CommandError, match="a home of its own"):
        command("demo")


@pytest.mark.slow
def test_a_newcomer_can_publish_join_and_see_the_admin_in_a_browser(real_install):
    def shows(selector, text):
        expect(page.locator(selector)).to_contain_text(text, timeout=PATIENCE_SECONDS * 1000)

    def send(text):
        page.fill("#message", text)
        page.press("#message", "Enter")

    with Sandbox() as elsewhere, browser_page() as page, Running("demo", "--serve", **real_install) as demo:
        ada, newcomer, blog, gemini_key, admin, password = demo.await_printed(
            r"(?s)(http\S+).*?(http\S+).*?(http\S+).*Gemini: +(\S+).*(http\S+).*Password: +(\S+)"
        ).groups()

        page.goto(ada)
        page.get_by_role("button", name="1 Draft").click()
        page.get_by_role("button", name="Publish").click()
        for network in ("X", "Bluesky", "Mastodon"):
            shows(f"[data-network={network}]", "simulated take")

        send("/video Hello from the demo")
        page.get_by_role("button", name="Pay and render").click()
        shows("#messages", "Your video is ready")

        # A feed that is not the demo's own, as a real one would be.
        send(f"/watch {elsewhere.web.feed('/blog.xml', 'Another blog').url}")
        shows("#messages", "Another blog")

        page.goto(demo.await_printed(r"http\S+/app/\S+")[0])
        page.get_by_role("button", name="Sign in").click()
        shows("main", "Why cheese ripens faster")

        page.goto(newcomer)
        send("/start")
        shows("#messages", "What do you post about?")
        send("Lighthouses")
        shows("#messages", "What should I watch?")
        send(blog)
        shows("#messages", "Connect Gemini")
        send(gemini_key)
        shows("#messages", "Gemini is connected")
        page.get_by_role("button", name="Sign in with X").click()
        with page.context.expect_page() as opened:
            page.get_by_role("button", name="Open X").click()
        send(opened.value.inner_text("#pin"))
        shows("#messages", "X is connected")

        token, api = demo.await_printed(r"Token: +(\S+)\s+curl (\S+)").groups()
        proposal = {"parts": [{"text": "From a script"}]}
        assert page.request.post(api, data=proposal, headers={"Authorization": f"Bearer {token}"}).status == 201
        page.goto(ada)
        shows("#messages", "Proposed by “Demo script”")

        page.goto(admin)
        page.fill("[name=username]", "demo")
        page.fill("[name=password]", password)
        page.press("[name=password]", "Enter")
        shows("body", "Log out")

        os.killpg(demo.process.pid, signal.SIGINT)
        assert (demo.wait(), demo.family()) == (0, [])
