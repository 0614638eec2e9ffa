import re
from decimal import Decimal

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError

from contentbot.admin.columns import list_url, page_url
from contentbot.admin.site import site
from contentbot.api.models import ApiToken
from tenants import users
from tenants.context import GEMINI_KEY
from tenants.models import Connection, Credential, Invite, Tenant
from tenants.scoping import TenantOwned
from tests.admin.browsing import inputs_of
from tests.support.people import Person, command, run_bot
from twitter.models import Source, SourceOverview
from twitter.watchlist import watching

ADAS_KEYS = "/admin/tenants/tenant/1001/keys/"
ADD_SOURCES = "/admin/twitter/source/add/"


def sealed_keys():
    return set(Credential.unscoped.values_list("sealed", flat=True))


@pytest.mark.slow
def test_no_form_adds_moves_or_deletes_a_users_rows(ada, bob, populate, operator):
    populate(ada)
    for model in (model for model in site._registry if issubclass(model, TenantOwned)):
        before = list(model.unscoped.order_by("pk").values())
        url = page_url(model, before[0]["id"])

        assert operator.post(url.replace("change/", "delete/"), {"post": "yes"}).status_code == 403
        is_addable = issubclass(model, ApiToken | Source)
        assert operator.post(re.sub(r"\d+/change/", "add/", url)).status_code == (200 if is_addable else 403)
        if site.get_model_admin(model).editable_fields:
            assert operator.open_form(model.unscoped.first())(chat=bob.id, source=0).status_code == 302
        else:
            assert operator.post(url, {"chat": bob.id, "status": "scheduled"}).status_code == 403
        assert list(model.unscoped.order_by("pk").values()) == before


def test_a_draft_page_saved_after_publishing_posts_nothing_again(sb, ada, bob, operator):
    sb.x.refuses_duplicates = False
    save = operator.open_form(ada.schedule("Once"))
    run_bot()

    assert save(status="scheduled").status_code == 403

    run_bot()
    assert ada.posted == ["Once"]


def test_an_old_form_saves_only_what_the_operator_changed(ada, bob, operator):
    ada.watch("nasa", "--auto-approve")
    account = Source.unscoped.get()
    save = operator.open_form(account)
    watching.configure(account, "threshold", 9)
    watching.configure(account, "auto_approve", False)
    Source.unscoped.update(cursor={"since_id": 77})

    assert "Give up to 3 hashtags" in save(hashtags="a b c d").text
    save(hashtags="space, mars")

    account.refresh_from_db()
    assert (account.hashtags, account.threshold, account.auto_approve, account.cursor["since_id"]) == (
        "#space #mars",
        9,
        False,
        77,
    )


def test_an_edited_overview_field_is_kept_from_the_next_refresh(ada, bob, operator):
    ada.watch("nasa")
    overview = SourceOverview.objects.for_chat(ada.id).create(source=Source.unscoped.get(), topics="Space")

    operator.open_form(overview)(persona="An agency")

    overview.refresh_from_db()
    assert (overview.persona, overview.edited_fields) == ("An agency", ["persona"])


def test_the_operator_caps_a_budget_without_undoing_a_pause(ada, bob, operator):
    ada.tenant.change(on_operator_app=True)
    save = operator.open_form(ada.tenant)
    users.pause(ada.tenant)

    assert save(budget_cap="-1").status_code == 200
    save(budget_cap="12.50")

    assert (ada.tenant.monthly_limit, bob.tenant.budget_cap) == (Decimal("12.50"), None)
    assert ada.tenant.paused_at


def test_a_key_is_checked_and_then_used(sb, ada, bob, operator):
    key = sb.gemini.issue_key()

    response = operator.post(ADAS_KEYS, {GEMINI_KEY: f" {key} "}, follow=True)

    assert key not in response.text + LogEntry.objects.get().change_message
    sb.x.post(ada.watch("nasa"), "Launch")
    ada.cycle()
    assert {prompt.key for prompt in sb.gemini.prompts} == {key}


def test_a_user_can_be_added_with_no_keys_and_given_a_model_later(sb, operator):
    operator.post("/admin/tenants/tenant/add/", {"chat_id": 1001})
    server = {"MODEL_URL": sb.openai.base_url, "MODEL_NAME": sb.openai.model, "MODEL_KEY": sb.openai.issue_key()}

    html = operator.post(ADAS_KEYS, server, follow=True).text

    assert "Their own server" in html and server["MODEL_KEY"] not in html and len(sb.openai.prompts) == 1


def test_a_refused_key_is_neither_saved_nor_shown_back(ada, bob, operator, staff):
    before = sealed_keys()

    for keys in ({GEMINI_KEY: "not-the-right-key"}, {"X_API_KEY": "not-the-right-key"}, {GEMINI_KEY: ""}):
        html = operator.post(ADAS_KEYS, keys).text
        assert "Nothing was saved" in html
        assert "not-the-right-key" not in html
    assert staff("change_tenant").post(ADAS_KEYS, {GEMINI_KEY: bob.gemini_key}).status_code == 403
    assert sealed_keys() == before


def test_adding_a_user_takes_keys_and_cannot_replace_another_users(sb, ada, operator):
    cy = Person(sb, 3003, "cy")

    assert "already here" in operator.post("/admin/tenants/tenant/add/", {"chat_id": ada.id, **cy.keys}).text
    operator.post("/admin/tenants/tenant/add/", {"chat_id": cy.id, **cy.keys})

    assert (ada.tenant.x_reader.handle, cy.tenant.x_reader.handle) == ("ada", "cy")


@pytest.mark.slow
def test_a_user_is_erased_only_after_being_disabled(ada, bob, populate, operator):
    populate(ada)
    url = f"/admin/tenants/tenant/{ada.id}/delete/"
    assert operator.post(url, {"post": "yes"}).status_code == 403

    operator.act("disable", ada.tenant)
    assert "with their keys" in operator.read(url)
    operator.post(url, {"post": "yes"})

    assert list(Tenant.objects.all()) == [bob.tenant]
    assert not ada.drafts.exists()


def test_an_invite_link_lets_one_person_in(transactional_db, sb, operator, staff):
    """Really committed, because the stranger is answered from another thread."""
    html = operator.post("/admin/tenants/invite/add/", {"note": "For Cy"}, follow=True).text
    (code,) = re.findall(r"https://t\.me/\w+\?start=([\w-]+)", html)
    assert code not in staff("view_invite").page(Invite.objects.get())

    Person(sb, 3003, "cy").say(f"/start {code}")
    Person(sb, 4004, "di").say(f"/start {code}")

    assert [tenant.pk for tenant in Tenant.objects.all()] == [3003]
    assert code not in operator.page(Invite.objects.get())


def test_an_invite_says_why_it_has_no_link(operator, settings):
    settings.TELEGRAM_BOT_TOKEN = ""

    assert "TELEGRAM_BOT_TOKEN" in operator.post("/admin/tenants/invite/add/", follow=True).text


def test_under_open_sign_up_an_invite_does_not_claim_to_work_once(operator, settings):
    settings.SIGNUP = "open"

    html = operator.post("/admin/tenants/invite/add/", follow=True).text

    assert "anyone who finds the bot" in html and "works once" not in html
    assert "anyone who finds the bot" in operator.read(list_url(Invite))


@pytest.mark.slow
def test_the_operator_sets_a_name_zone_and_budget_and_the_user_is_told(ada, bob, operator):
    save = operator.open_form(ada.tenant)
    assert "time zone called" in save(timezone="Atlantiss").text
    assert "up to 100000" in save(budget="200000").text

    save(name="Ada L", timezone="europe/lisbon", budget="7.5")
    run_bot()

    assert (ada.tenant.name, ada.tenant.timezone, ada.tenant.monthly_limit) == ("Ada L", "Europe/Lisbon", 7.5)
    assert ada.told("budget to $7.50") and ada.told("Europe/Lisbon") and not bob.told("operator")


def test_a_cap_is_offered_only_for_a_user_on_the_operators_app(ada, bob, operator):
    bob.tenant.change(on_operator_app=True)

    operator.open_form(ada.tenant)(budget_cap="5")

    assert ada.tenant.budget_cap is None
    assert ["budget_cap" in operator.page(each.tenant) for each in (ada, bob)] == [False, True]


@pytest.mark.slow
def test_a_reload_repeats_nothing_but_a_new_form_does(sb, ada, bob, operator):
    forms = {
        "/admin/api/apitoken/add/": {"chat": ada.id, "label": "Ops"},
        "/admin/tenants/invite/add/": {"note": "For Cy"},
        ADD_SOURCES: {"user": ada.id, "sources": "@nobody"},
    }
    for url, typed in forms.items():
        first, second = (inputs_of(operator.read(url)) | typed for _ in range(2))
        operator.post(url, first)
        assert "sent already" in operator.post(url, first, follow=True).text
        assert "sent already" not in operator.post(url, second, follow=True).text

    assert (ApiToken.unscoped.count(), Invite.objects.count()) == (2, 2)


@pytest.mark.slow
@pytest.mark.parametrize("by", ["operator", "user"])
def test_erasing_a_user_takes_them_out_of_the_log(transactional_db, ada, bob, operator, by):
    """The goodbye is sent from another thread, which would wait for ever on a test's open transaction."""
    for person in (ada, bob):
        operator.act("pause", person.tenant)
        operator.act("disconnect", Connection.objects.for_chat(person.id).get())

    if by == "operator":
        operator.act("disable", ada.tenant)
        operator.post(f"/admin/tenants/tenant/{ada.id}/delete/", {"post": "yes"})
    else:
        ada.say("/forget")
        ada.press("Erase everything")

    log = str(list(LogEntry.objects.values_list("object_id", "object_repr", "change_message")))
    assert "@ada" not in log and str(ada.id) not in log
    assert log.count("@bob") == 2 and ("An erased user" in log) == (by == "operator")


def test_the_operator_adds_sources_and_is_told_which_failed(sb, ada, bob, operator, staff):
    sb.x.add_user("nasa")
    typed = {"user": "@ADA", "sources": f"@nasa @nobody\n{sb.web.feed('/feed', 'A blog').url}"}
    assert staff("change_source").post(ADD_SOURCES, typed).status_code == 403
    assert "no such user" in operator.post(ADD_SOURCES, typed | {"user": "cy"}).text

    html = operator.post(ADD_SOURCES, typed).text

    assert "Watching from now on: @nasa, A blog." in html and "Not found on X: nobody" in html
    assert list(Source.unscoped.values_list("chat_id", flat=True)) == [ada.id, ada.id]


def test_a_list_is_priced_before_the_operator_takes_it_up(sb, ada, bob, operator):
    listed = sb.x.add_list("Space", [sb.x.add_user("nasa"), sb.x.add_user("esa")])

    shown = operator.post(ADD_SOURCES, {"user": ada.id, "sources": f"https://x.com/i/lists/{listed.id}"})
    ((offer, _),) = shown.context["previews"]
    assert "X charges $" in shown.text and not Source.unscoped.exists()

    operator.post(ADD_SOURCES, {"user": bob.id, "offer": offer.pk})
    operator.post(ADD_SOURCES, {"user": ada.id, "offer": offer.pk})
    assert list(Source.unscoped.values_list("chat_id", flat=True)) == [ada.id, ada.id]


def test_words_buy_nothing_and_many_handles_show_their_price(sb, ada, operator):
    handles = " ".join(f"@{sb.x.add_user(f'member{number}').handle}" for number in range(11))

    shown = operator.post(ADD_SOURCES, {"user": ada.id, "sources": f"rockets {handles}"})

    assert "X charges $0.11" in shown.text and "plain words: rockets" in shown.text and sb.x.bill(ada.x) == 0
    operator.post(ADD_SOURCES, {"user": ada.id, "offer": shown.context["previews"][0][0].pk})
    assert Source.unscoped.count() == 11


def test_a_chat_id_that_cannot_be_a_person_makes_no_user(operator, settings):
    for chat_id in (0, -5, -1001234567890, 777000, 2**52, settings.TELEGRAM_BOT_TOKEN.partition(":")[0]):
        assert "cannot be a person" in operator.post("/admin/tenants/tenant/add/", {"chat_id": chat_id}).text
        with pytest.raises(CommandError, match="cannot be a person"):
            command("add_user", chat_id)
    assert not Tenant.objects.exists()
