import pytest

from publishing.models import Delivery, Draft, Part
from tenants.connections import Accounts
from tenants.models import Tenant
from tests.support.accounts import Elsewhere
from tests.support.people import do, run_bot

CONNECT = "/admin/tenants/tenant/1001/connect/x/"


@pytest.mark.slow
def test_the_operator_connects_an_account_and_disconnects_it(sb, ada, bob, operator, staff):
    keys = sb.x.issue_keys(sb.x.add_user("work")).as_env()
    assert staff("view_tenant").post(CONNECT, keys).status_code == 403
    refused = operator.post(CONNECT, keys | {"X_API_SECRET": "wrong"}).text
    assert "Nothing was saved" in refused and keys["X_ACCESS_SECRET"] not in refused

    assert "@work on X" in operator.post(CONNECT, keys, follow=True).text
    ada.run("add_draft", "--text=Not yet")
    draft = ada.schedule("Later", at="in 2h", options=("--to=x:ada", "--to=x:work"))
    assert "@work on X" in operator.page(draft) and len(operator.listed(Draft)) == 2
    assert len(operator.listed(Delivery)) == 3

    assert "back to drafts: 1" in operator.act("disconnect", ada.deliveries.last().connection)
    run_bot()

    assert [each.handle for each in Accounts(ada.tenant).connected] == ["ada"]
    assert ada.told("operator disconnected @work on X") and not bob.chat.messages


def test_the_operator_connects_bluesky_and_mastodon(sb, ada, bob, operator):
    sky, toots = sb.bluesky.add_user("ada.test"), sb.mastodon.add_user("ada")
    sky.password = "Hunter2!"
    on_bluesky, on_mastodon = (CONNECT.replace("/x/", f"/{network}/") for network in ("bluesky", "mastodon"))
    refused = operator.post(on_bluesky, {"HANDLE": sky.handle, "APP_PASSWORD": sky.password}).text
    assert "main password" in refused and sky.password not in refused

    operator.post(on_bluesky, {"HANDLE": sky.handle, "APP_PASSWORD": sb.bluesky.issue_app_password(sky)})
    operator.post(on_mastodon, {"SERVER": sb.mastodon.url, "ACCESS_TOKEN": sb.mastodon.issue_token(toots)})
    ada.schedule("Hello", options=("--to=bluesky", "--to=mastodon"))
    run_bot()

    assert [post.text for post in sb.bluesky.posts_by(sky) + sb.mastodon.posts_by(toots)] == ["Hello", "Hello"]
    assert len(Accounts(bob.tenant).connected) == 1


def test_a_user_is_found_by_a_handle_on_any_network(ada, bob, operator):
    Elsewhere(ada, ["bluesky"])
    draft = ada.schedule("Hers", at="in 2h")
    bob.schedule("His", at="in 2h")

    assert operator.listed(Tenant, q="@Ada.bsky") == [ada.tenant]
    assert operator.listed(Draft, user="@ada.bsky.social") == [draft]


@pytest.mark.slow
def test_a_cross_post_counts_once_and_each_of_its_parts_as_posted(ada, bob, operator):
    Elsewhere(ada, ["bluesky"])
    do(ada, ">Hello", "+ Bluesky", "Publish")

    assert operator.get("/admin/").context["charts"][2].total == "1"
    assert len(operator.listed(Part, state="posted")) == 2


@pytest.mark.slow
def test_a_dead_login_that_only_mentions_have_met_is_trouble_everywhere(sb, ada, bob, operator):
    sb.mastodon.revoke_tokens(Elsewhere(ada, ["mastodon"]).mastodon)
    ada.cycle()

    assert operator.listed(Tenant, state="in trouble") == [ada.tenant]
    assert operator.listed(Tenant, state="working") == [bob.tenant]
    for html in (operator.read("/admin/"), operator.page(ada.tenant)):
        assert "The mentions of @ada" in html and 'good">Working' not in html
    assert "not being read" in ada.say("/status").text and "not being read" not in bob.say("/status").text
