import hashlib
import hmac
import re
from urllib.parse import urlencode, urlsplit

import pytest
from django.core.management import CommandError
from django.utils import timezone

from contentbot.ops.backups.resuming import make_safe_to_resume
from contentbot.sandbox import picture
from contentbot.web import address, mini_app
from contentbot.web.door import COOKIE
from contentbot.web.models import WebSession
from contentbot.web.views.files import picture_url
from publishing.models import Media
from tenants import users
from tenants.models import Role
from tenants.teams import members
from tests.support.media_samples import jpeg
from tests.support.people import command, do, run_bot
from tests.support.teams import GROUP
from tests.web.browsing import Browser
from twitter.models import Item


def link_for(user_id):
    return urlsplit(command("login_link", user_id).strip()).path


def test_a_link_from_the_chat_survives_a_preview_and_works_once(sb, ada, bob):
    link = urlsplit(re.search(r"http://\S+", ada.say("/app").text)[0]).path
    first, second = Browser().open(link), Browser().open(link)
    assert link.split("/")[-2] not in str(list(WebSession.unscoped.values()))

    assert (first.press("Sign in").status, first.url) == (200, "/app/")
    assert second.press("Sign in").status == 403 and "/app" in second.text
    assert second.open("/app/").status == Browser().open(link).status == 403
    assert first.open("/admin/").url.startswith("/admin/login/")


def test_links_and_sessions_run_out(clock, ada):
    web, late = Browser(ada.id), Browser().open(link_for(ada.id))
    late.client.cookies[COOKIE] = late.url.split("/")[-2]
    assert Browser().open("/app/").status == late.client.get("/app/").status_code == 403
    clock.advance(minutes=16)
    assert (late.press("Sign in").status, web.open("/app/").status) == (403, 200)
    clock.advance(days=30)
    assert web.open("/app/").status == 403


@pytest.mark.parametrize(("chat_id", "why"), [(7, "no user or team member"), (GROUP, "cannot be a person")])
def test_a_link_is_only_for_a_person_who_is_known(acme, chat_id, why):
    with pytest.raises(CommandError, match=why):
        command("login_link", chat_id)


def test_a_link_leads_to_where_serve_listens(ada, settings, tmp_path):
    settings.HOME, settings.ALLOWED_HOSTS = tmp_path, ["localhost", "nas.local"]
    assert ada.run("login_link").startswith("http://127.0.0.1:8000/app/")
    address.note_listening("0.0.0.0", 8123)
    assert ada.run("login_link").startswith("http://nas.local:8123/app/")
    settings.PUBLIC_URL = "https://bot.example.com"
    assert ada.run("login_link").startswith("https://bot.example.com/app/")


def disable_and_enable(ada):
    users.disable(ada.tenant)
    ada.tenant.change(is_active=True)


@pytest.mark.parametrize(
    "end",
    [
        lambda ada: do(ada, ">/app", "Sign out everywhere"),
        lambda ada: do(ada, ">/forget", "Erase"),
        lambda ada: Browser(ada.id).open("/app/you/").press("Sign out everywhere"),
        disable_and_enable,
    ],
)
def test_what_ends_a_persons_sessions_and_links_leaves_others(web, ada, bob, end):
    bobs, unused = Browser(bob.id), link_for(ada.id)
    end(ada)
    assert (web.open("/app/").status, Browser().open(unused).status, bobs.open("/app/").status) == (403, 403, 200)


def test_a_restore_ends_every_session(web):
    make_safe_to_resume(since=timezone.now())
    assert web.open("/app/").status == 403


def test_a_member_switches_to_a_team_until_they_lose_their_role(web, acme, ada, bob):
    acme.tenant.change(name="Acme")
    members.set_role(acme.tenant, ada.id, Role.OWNER)
    old_tab = Browser()
    old_tab.client = web.client
    old_tab.open("/app/drafts/new/")
    web.open("/app/you/").press("Acme").open("/app/drafts/new/").press("Save and preview", text="For the team")
    assert "Personal" in old_tab.press("Save and preview", text="Personal").text and old_tab.status == 403
    assert ([each.text for each in acme.drafts], ada.drafts.count()) == (["For the team"], 0)

    writer = Browser(acme.wren.id)
    assert "For the team" in writer.open("/app/drafts/").text
    members.leave(acme.tenant, acme.wren.id)
    members.set_role(acme.tenant, acme.wren.id, Role.WRITER)
    assert writer.open("/app/").status == 403


def test_a_link_that_is_asked_for_in_a_group_comes_in_private(acme):
    private = acme.wren.private
    acme.wren.say("/app")
    assert not acme.told("http")
    web = Browser().open(urlsplit(re.search(r"http://\S+", private.last.text)[0]).path).press("Sign in")
    assert web.status == 200 and WebSession.unscoped.get().user_id == acme.wren.id
    private.press("Sign out everywhere")
    run_bot()
    assert web.open("/app/").status == 403


def test_every_change_needs_its_csrf_token_and_every_page_has_the_policy(web, ada):
    for url in ("/app/drafts/new/", "/app/sign-out/", "/app/sources/add/", link_for(ada.id)):
        assert web.client.post(url, {"text": "Forged"}).status_code == 403
    policy = web.open("/app/").response["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert not ada.drafts


@pytest.mark.slow
def test_another_users_ids_are_not_found(sb, web, ada, bob):
    sb.x.post(source := bob.watch("nasa"), "Secret [score 9]")
    bob.cycle()
    do(bob, jpeg(), "Next slot")
    draft, item, media = bob.drafts.get(), Item.unscoped.get(), Media.unscoped.first()
    of_drafts = [
        f"drafts/{each}/{page}"
        for each in (draft.pk, draft.chosen[0].number, 10**30)
        for page in ("", "send/", "move/")
    ]
    token = {"csrfmiddlewaretoken": web.client.cookies["csrftoken"].value}
    form = token | {"do": "delete", "revision": draft.revision, "text": "Mine now"}

    for url in (*of_drafts, f"items/{item.pk}/", f"media/{media.pk}/", f"?source={item.source_id}", "jobs/1/"):
        assert web.open(f"/app/{url}").status == 404, url
    for url in (*of_drafts, f"items/{item.pk}/", "sources/offers/1/", "inbox/mentions/1/"):
        assert web.client.post(f"/app/{url}", form).status_code == 404, url
    assert (
        web.client.post("/app/sources/change/", token | {"do": "remove", "source": item.source_id}).status_code == 404
    )
    web.client.post("/app/switch/", token | {"to": bob.id})
    assert source.handle not in web.open("/app/sources/").text and bob.drafts.get().revision == draft.revision


def test_a_picture_is_fetched_by_the_server_and_only_if_it_is_one(sb, web, ada, bob, settings):
    png, svg = sb.web.page("/lead", picture(), "text/html"), sb.web.page("/svg", "<svg></svg>", "image/png")
    shown = web.client.get(picture_url(ada.id, png), headers={"Referer": "http://testserver/app/"})

    assert (shown.content, shown["Content-Type"]) == (picture(), "image/png") and "sandbox" in shown[
        "Content-Security-Policy"
    ]
    assert not {"cookie", "referer"} & {name.lower() for name in sb.requests[-1].headers}
    for url in (picture_url(ada.id, svg), picture_url(bob.id, png), f"/app/picture/?of={png}"):
        assert web.client.get(url).status_code == 404
    settings.ALLOW_PRIVATE_HOSTS = []
    assert web.client.get(picture_url(ada.id, png)).status_code == 404


def init_data(settings, user_id, *, token=None, age=0):
    fields = {
        "auth_date": int(timezone.now().timestamp()) - age,
        "signature": "x",
        "user": f'{{"id":{user_id},"photo_url":"a\\/b"}}',
    }
    key = hmac.new(b"WebAppData", (token or settings.TELEGRAM_BOT_TOKEN).encode(), hashlib.sha256).digest()
    signed = "\n".join(f"{name}={value}" for name, value in fields.items())
    return urlencode(fields | {"hash": hmac.new(key, signed.encode(), hashlib.sha256).hexdigest()})


def launch(data, web=None):
    web = (web or Browser()).open("/app/telegram/")
    token = web.client.cookies["csrftoken"].value
    return web, web.client.post("/app/telegram/", {"csrfmiddlewaretoken": token, "init_data": data})


def test_telegram_signs_in_with_fresh_data_once(sb, ada, bob, settings):
    assert Browser().open("/app/telegram/").status == 404 and "Open in Telegram" not in str(ada.say("/app").buttons)
    settings.PUBLIC_URL, data = "https://bot.example.com", init_data(settings, ada.id)
    assert ada.say("/app").buttons[0].label == "Open in Telegram"

    web, response = launch(data)
    assert (response.cookies[COOKIE]["samesite"], response.cookies[COOKIE]["secure"]) == ("None", True)
    assert "frame-ancestors https://web.telegram.org" in web.open("/app/").response["Content-Security-Policy"]
    assert web.status == 200 and "X-Frame-Options" not in web.response
    assert launch(data, web)[1].status_code == 302

    stale = init_data(settings, bob.id, age=mini_app.FRESH_SECONDS + 1)
    forged = init_data(settings, bob.id, token="1:other"), data.replace(str(ada.id), str(bob.id))
    for refused in (data, stale, *forged, init_data(settings, 7), "", "hash=é"):
        assert launch(refused)[1].status_code == 403
    # Another Telegram account on the same device.
    launch(init_data(settings, bob.id), web)
    assert [each.user_id for each in WebSession.unscoped.exclude(signed_in_at=None)] == [bob.id]


def test_a_disabled_user_gets_no_link_through_a_team(acme):
    private = acme.wren.private
    command("add_user", acme.wren.id)
    acme.wren.tenant.change(is_active=False)
    acme.wren.say("/app")
    assert "is disabled" in private.last.text and not private.last.links
