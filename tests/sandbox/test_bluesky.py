import pytest

from tests.sandbox.bluesky_contract import Account, PdsContract, failure, post


@pytest.fixture
def new_account(sb):
    def new_account():
        user = sb.bluesky.add_user(f"user{len(sb.bluesky.users)}.test")
        app_password = sb.bluesky.issue_app_password(user)
        return Account(
            sb.bluesky.url, user.handle, user.password, app_password, lambda: sb.bluesky.revoke_app_passwords(user)
        )

    return new_account


class TestTheSandbox(PdsContract):
    def test_tokens_expire(self, clock, me):
        clock.advance(hours=2, seconds=1)
        assert failure(me.write("createRecord", record=post())) == (400, "ExpiredToken")
        assert me.write("createRecord", me.refresh().json()["accessJwt"], record=post()).is_success
        clock.advance(hours=2, seconds=1)
        assert failure(me.refresh()) == (400, "ExpiredToken")

    def test_logins_and_writes_are_rationed(self, sb, clock, me):
        sb.bluesky.rations |= {"logins": {300: 2}, "writes": {3600: 5}}
        assert [me.log_in(me.app_password).status_code for _ in range(2)] == [200, 429]
        assert [me.write("createRecord", record=post()).status_code for _ in range(2)] == [200, 429]
        clock.advance(minutes=6)
        assert me.log_in(me.app_password).is_success
