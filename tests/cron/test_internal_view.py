import pytest

from tenants.runtime import leases

SECRET = "the operator's secret"
URL = "/internal/user-cron"


@pytest.fixture
def post(client, settings, ada):
    settings.ADMIN_SECRET = SECRET

    def post(body=None, *, authorization=f"Bearer {SECRET}", query="", **extra):
        headers = {} if authorization is None else {"Authorization": authorization}
        body = {"chatId": ada.id} if body is None else body
        return client.post(URL + query, body, content_type="application/json", headers=headers, **extra)

    return post


@pytest.mark.slow
@pytest.mark.parametrize(("body", "query"), [({"chatId": 1001}, ""), ({"chatId": "1001"}, ""), ("", "?chatId=1001")])
def test_it_runs_that_users_cycle_and_delivers(post, ada, bob, body, query):
    for person in (ada, bob):
        person.schedule("Hello")

    response = post(body, query=query)

    assert (response.status_code, response.json()["chatId"], response.json()["ok"]) == (200, ada.id, True)
    assert (ada.posted, bob.posted) == (["Hello"], [])
    assert ada.told("Published")


def test_a_failed_step_is_still_200(post, ada):
    ada.schedule("Hello")
    ada.x_keys.no_credits = True

    response = post()

    assert (response.status_code, response.json()["ok"]) == (200, False)


@pytest.mark.parametrize("authorization", [None, "", "Bearer", "Bearer ", "Bearer wrong", "Bearer sécret€", SECRET])
def test_a_bad_token_is_refused(post, ada, authorization):
    ada.schedule("Hello")

    assert post(authorization=authorization).status_code == 401
    assert ada.posted == []


@pytest.mark.parametrize("authorization", [None, "", "Bearer ", f"Bearer {SECRET}"])
def test_everything_is_refused_without_a_secret(post, settings, authorization):
    settings.ADMIN_SECRET = ""

    assert post(authorization=authorization).status_code == 401


def test_ten_bad_tokens_lock_that_address_out_for_a_minute(post, clock):
    assert [post(authorization="Bearer no").status_code for _ in range(11)] == [401] * 10 + [429]
    assert post().status_code == 429
    assert post(REMOTE_ADDR="127.0.0.2").status_code == 200
    clock.advance(seconds=61)
    assert post().status_code == 200


@pytest.mark.parametrize(
    "body", ["{", "[]", {}, {"chatId": True}, {"chatId": 1.5}, {"chatId": "x"}, {"chatId": 10**30}]
)
def test_bad_input_is_400(post, body):
    assert post(body).status_code == 400


def test_unknown_inactive_and_busy_users(post, ada, bob, client):
    bob.tenant.change(is_active=False)
    leases.acquire(f"cycle:{ada.id}", seconds=60)

    assert [post({"chatId": chat_id}).status_code for chat_id in (5, bob.id, ada.id)] == [404, 404, 409]
    assert client.get(URL).status_code == 405
