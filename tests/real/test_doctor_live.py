"""`doctor CHAT_ID --live` on servers that we did not write, judged from their own records."""

from tests.ops.test_doctor_live import failures, live
from tests.real.readers import MARKS
from tests.support.people import key_lines

pytestmark = MARKS


def test_on_bluesky(bsky, ada):
    account = bsky.add_account("ada")
    login = {"HANDLE": account.handle, "APP_PASSWORD": account.issue_app_password(), "SERVER": bsky.pds_url}
    ada.run("connect", "bluesky", stdin=key_lines(login))

    report = live(ada)

    assert not failures(report) and "showed every part at once" in report
    assert account.records() == [] and len(account.records("app.bsky.feed.postgate")) == 1


def test_on_the_mastodon_api_it_says_truly_what_is_left(fedi, ada):
    account = fedi.add_account("ada")
    ada.run("connect", "mastodon", stdin=key_lines({"SERVER": fedi.url, "ACCESS_TOKEN": account.token}))

    report = live(ada)

    assert "listed at once" in report
    left = account.statuses()
    if fedi.can_delete:
        assert not failures(report) and not left
    else:
        (failure,) = failures(report)
        assert len(left) == 2 and "Could not delete" in failure and all(status["url"] in failure for status in left)
