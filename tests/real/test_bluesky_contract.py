import pytest

from tests.real.bluesky import PASSWORD
from tests.real.readers import MARKS
from tests.sandbox.bluesky_contract import Account, PdsContract

pytestmark = MARKS


@pytest.fixture
def new_account(running_bluesky):
    def new_account():
        owner = running_bluesky.add_account("writer")
        login = owner.handle, PASSWORD, owner.issue_app_password()
        return Account(running_bluesky.pds_url, *login, owner.revoke_app_password, running_bluesky.settle)

    return new_account


class TestBlueskysOwnServer(PdsContract):
    pass
