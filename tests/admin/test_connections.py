from publishing.models import Draft
from tenants.connections import Accounts
from tests.people import run_bot

CONNECT = "/admin/tenants/tenant/1001/connect/x/"


def test_the_operator_connects_an_account_and_disconnects_it(sb, ada, bob, operator, staff):
    keys = sb.x.issue_keys(sb.x.add_user("work")).as_env()
    assert staff("view_tenant").post(CONNECT, keys).status_code == 403
    refused = operator.post(CONNECT, keys | {"X_API_SECRET": "wrong"}).text
    assert "Nothing was saved" in refused and keys["X_ACCESS_SECRET"] not in refused

    assert "@work on X" in operator.post(CONNECT, keys, follow=True).text
    ada.run("add_draft", "--text=Not yet")
    copy = ada.schedule("Later", at="in 2h", options=("--to=x:ada", "--to=x:work"))
    assert "@work on X" in operator.page(copy.original) and len(operator.listed(Draft)) == 4

    assert "back to drafts: 1" in operator.act("disconnect", copy.connection)
    run_bot()

    assert [each.handle for each in Accounts(ada.tenant).connected] == ["ada"]
    assert ada.told("operator disconnected @work on X") and not bob.chat.messages
