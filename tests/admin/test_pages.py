import pytest
from django.apps import apps
from django.contrib.auth.models import Group, Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import escape

from contentbot.admin.columns import list_url, page_url
from contentbot.admin.site import site
from contentbot.cron.models import CycleRun
from publishing.models import Media
from tenants.models import Credential, Invite, Tenant
from tests.admin.browsing import MARKUP, PRIVATE, Operator, every_page
from tests.support.people import command
from twitter.models import Item

REPORTS = ["/admin/", "/admin/spend/", "/admin/spend/1001/"]
OUR_MODELS = {model for model in apps.get_models() if not model.__module__.startswith("django")}


def test_every_model_has_a_page_with_search_and_filters(rf):
    assert set(site._registry) >= OUR_MODELS
    for page in map(site.get_model_admin, OUR_MODELS):
        assert page.search_fields and page.get_list_filter(rf.get("/")), page


@pytest.mark.slow
def test_every_page_opens_with_text_escaped_and_no_secret(sb, ada, bob, populate, operator):
    populate(ada)
    assert [model for model in OUR_MODELS if not model._default_manager.exists()] == []
    secrets = [PRIVATE, *ada.keys.values(), *bob.keys.values(), *Credential.unscoped.values_list("sealed", flat=True)]

    pages = {url: operator.read(url) for url in (*REPORTS, "/admin/tenants/tenant/1001/keys/", *every_page())}

    for url, html in pages.items():
        assert [text for text in (MARKUP, 'href="javascript:', *secrets) if text in html] == [], url
    assert escape(MARKUP) in pages[list_url(Item)]


@pytest.mark.slow
def test_lists_take_as_many_queries_for_more_rows_and_count_no_whole_table(ada, bob, populate, operator):
    def queries():
        for model in OUR_MODELS:
            with CaptureQueriesContext(connection) as captured:
                operator.read(list_url(model))
            assert not any("COUNT(" in query["sql"] for query in captured)
            yield model, len(captured)

    populate(ada)
    before = dict(queries())
    populate(bob)

    assert dict(queries()) == before


@pytest.mark.slow
def test_every_list_can_be_searched(ada, bob, operator):
    for model in site._registry:
        assert operator.listed(model, q="9" * 19) == []


def test_a_draft_shows_its_parts_links_and_attempts(sb, ada, bob, operator):
    sb.fail("x", "POST /2/tweets", "rate_limit", skip=1)
    draft = ada.schedule("First part", "Second part")
    ada.cycle()

    html = operator.page(draft)

    assert html.index("First part") < html.index(">Sent<") < html.index("Second part") < html.index(">Unsent<")
    assert ada.posts[0].url in html


def test_a_cycle_shows_each_step_and_its_error(sb, ada, bob, operator):
    ada.watch("nasa")
    sb.fail("x", "/tweets", "error", times=None)
    steps = ada.cycle()

    html = operator.page(CycleRun.unscoped.get())

    assert all(name.replace("_", " ").capitalize() in html for name in steps)
    assert escape(steps["poll"]["error"]) in html


@pytest.mark.slow
def test_media_is_served_only_to_staff_who_may_view_it(ada, bob, populate, staff, stranger):
    populate(ada)
    media = Media.unscoped.first()
    url = f"/admin/publishing/media/{media.pk}/file/"

    response = staff("view_media").get(url)

    assert (response["Content-Type"], response.getvalue()) == (media.mime, media.file.read())
    assert "private" in response["Cache-Control"]
    assert staff("view_draft").get(url).status_code == 403
    assert stranger.get(url).url.startswith("/admin/login/")
    assert stranger.get(f"/media/{media.file.name}").status_code == 404


@pytest.mark.slow
def test_staff_with_no_permissions_see_nobody(ada, bob, populate, staff):
    populate(ada)
    nobody = staff()

    assert "@ada" not in nobody.read("/admin/")
    for url in (*REPORTS[1:], "/admin/tenants/tenant/1001/keys/", "/admin/tenants/tenant/add/", *every_page()):
        assert nobody.get(url).status_code == 403, url


@pytest.mark.slow
def test_the_view_only_group_follows_the_models_and_changes_nothing(ada, bob, django_user_model):
    command("migrate")
    group = Group.objects.get(name="View only")
    Permission.objects.filter(codename="view_tweet").update(codename="view_its_old_name")
    group.permissions.add(Permission.objects.get(codename="change_tenant"))

    command("migrate")

    assert {each.codename for each in group.permissions.all()} == {
        "view_failure",
        *(f"view_{model._meta.model_name}" for model in OUR_MODELS),
    }
    viewer = Operator(group.user_set.create(username="viewer", is_staff=True))
    assert "@ada" in viewer.read("/admin/spend/1001/") and "Run cycle now" not in viewer.page(ada.tenant)
    assert viewer.open_form(ada.tenant)(budget="1").status_code == 403
    assert viewer.get(list_url(django_user_model)).status_code == 403


def test_hidden_columns_cannot_be_filtered_on(ada, bob, operator):
    assert operator.get(list_url(Credential, sealed__startswith="a")).status_code == 400
    assert operator.get(list_url(Invite, code__startswith="a")).status_code == 400


def test_the_queue_offers_no_way_to_run_a_function(operator):
    for page in ("schedule/", "schedule/add/", "success/", "ormq/"):
        assert operator.get(f"/admin/django_q/{page}").status_code == 404
    assert operator.get("/admin/django_q/failure/").context["action_form"] is None


@pytest.mark.parametrize("chat_id", ["7", "abc", "9" * 30])
def test_a_user_who_does_not_exist_is_not_found(operator, chat_id):
    assert operator.get(f"/admin/spend/{chat_id}/").status_code == 404
    assert operator.get(page_url(Tenant, chat_id).replace("change", "keys")).status_code == 404
