from django.test import Client

from contentbot.admin import login
from tenants.models import Throttle


def attempt(password, *, address="127.0.0.1", username="admin"):
    credentials = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post("/admin/login/?next=/admin/", credentials).status_code


def test_an_address_that_keeps_failing_has_to_wait_even_with_the_right_password(admin_user, clock):
    assert {attempt("wrong") for _ in range(login.MAX_FROM_ADDRESS)} == {200}

    assert attempt("password") == 429
    assert attempt("password", address="127.0.0.2") == 302
    clock.advance(minutes=login.WINDOW_MINUTES)
    assert attempt("password") == 302


def test_failures_for_one_name_add_up_across_addresses(admin_user, monkeypatch):
    monkeypatch.setattr(login, "MAX_FOR_NAME", 3)
    for number in range(3):
        attempt("wrong", address=f"127.0.0.{number + 2}", username=" admin ")

    assert attempt("password") == 429
    assert attempt("wrong", username="another") == 200
    assert not Throttle.objects.filter(key__contains="admin").exists()


def test_logging_in_uses_up_nothing(admin_user):
    assert {attempt("password") for _ in range(login.MAX_FROM_ADDRESS + 1)} == {302}
