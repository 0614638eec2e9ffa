import pytest
from django.core.management import call_command

from publishing.models import Media
from tests.support.installs import picture, read_settings

THROUGH_PROXY = {"Host": "bot.example.com", "X-Forwarded-Proto": "https", "Origin": "https://bot.example.com"}


@pytest.fixture(autouse=True)
def public_url(settings, tmp_path):
    plain, public = vars(read_settings(tmp_path)), vars(read_settings(tmp_path, PUBLIC_URL="https://Bot.example.com/"))
    for name, value in public.items():
        if name.isupper() and plain.get(name) != value:
            setattr(settings, name, value)


def test_the_deployment_checks_are_clean():
    call_command("check", "--deploy", "--fail-level", "WARNING")


def test_the_admin_is_served_only_over_tls(client, admin_user):
    assert client.get("/admin/", headers={"Host": "127.0.0.1"})["Location"] == "https://bot.example.com/admin/"
    assert client.get("/admin/login/", headers=THROUGH_PROXY | {"Host": "other.example.com"}).status_code == 400

    client.handler.enforce_csrf_checks = True
    token = client.get("/admin/login/", headers=THROUGH_PROXY).cookies["csrftoken"]
    form = {"username": "admin", "password": "password", "csrfmiddlewaretoken": token.value}
    response = client.post("/admin/login/", form, headers=THROUGH_PROXY)

    assert token["secure"] and response.cookies["sessionid"]["secure"]
    assert response["Strict-Transport-Security"] == "max-age=31536000"


def test_probes_on_the_machine_itself_are_not_redirected(client, db):
    assert client.get("/healthz", headers={"Host": "127.0.0.1:8000"}).status_code == 503
    assert client.post("/internal/user-cron", headers={"Host": "127.0.0.1:8000"}).status_code == 401


def test_stored_media_has_no_address(client, ada, bob, tmp_path):
    ada.schedule("Private until then", at="in 1 hour", options=picture(tmp_path))
    file = Media.objects.for_chat(ada.id).first().file

    for prefix in ("/", "/media/", "/static/", "/static/../media/"):
        assert client.get(prefix + file.name, headers=THROUGH_PROXY).status_code == 404
    assert (tmp_path / "media" / file.name).stat().st_mode & 0o777 == 0o600
