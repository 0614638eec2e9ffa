import pytest
from playwright.sync_api import expect

from contentbot.admin.columns import list_url
from contentbot.admin.site import site
from tests.admin.browsing import MARKUP
from tests.support.accounts import Elsewhere
from tests.support.browser import browser_page
from tests.support.people import do
from twitter.models import Item

PHONE = {"width": 390, "height": 800}


@pytest.mark.slow
def test_an_operator_finds_a_post_and_rescores_it_from_a_phone(ada, bob, populate, admin_user, live_server):
    populate(ada)
    populate(bob)
    surprises = []

    with browser_page(viewport=PHONE) as page:
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(live_server.url) or surprises.append(request.url))
        page.on("response", lambda response: response.status < 400 or surprises.append(response.url))

        def see(text):
            expect(page.get_by_text(text).first).to_be_visible()
            page.wait_for_load_state()
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

        page.goto(live_server.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("password")
        page.get_by_role("button", name="Log in").click()
        see("Held or failing")

        page.get_by_role("link", name="Items").click()
        page.get_by_label("Filter by user").fill("@ada")
        page.keyboard.press("Enter")
        see("2 items.")
        from_x = page.get_by_role("row").filter(has_text="@nasa")
        expect(from_x.locator("td[data-label=Score]")).to_have_text("9")

        from_x.get_by_role("rowheader").get_by_role("link", name=MARKUP).click()
        page.get_by_role("button", name="Score again").click()
        see("Will be scored again")
        see("Post by @nasa")

    assert surprises == []
    assert Item.unscoped.get(status=Item.Status.PENDING).chat_id == ada.id


@pytest.mark.slow
def test_every_list_fits_a_1280_pixel_window(ada, bob, populate, admin_user, live_server):
    Elsewhere(bob)
    do(bob, ">Out on three networks", "+ Bluesky", "+ Mastodon", "Publish", ">Waiting for three", "Next slot")
    bob.drafts.create(pk=1_234_567)
    populate(ada)
    ada.tenant.change(handle="a_longer_handle")
    too_wide = {}

    with browser_page(viewport={"width": 1280, "height": 800}) as page:
        page.goto(live_server.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("password")
        page.get_by_role("button", name="Log in").click()
        page.get_by_text("Held or failing").first.wait_for()
        for model in site._registry:
            page.goto(live_server.url + list_url(model))
            hidden = page.locator("html, .results").evaluate_all("all => all.map(e => e.scrollWidth - e.clientWidth)")
            if any(hidden):
                too_wide[model.__name__] = hidden

    assert too_wide == {}
