"""The demo's page, as two members of a team."""

import httpx
import pytest

from contentbot.demo.team import add_demo_team
from tests.support.people import run_bot


@pytest.mark.slow
def test_the_page_chats_as_a_writer_and_as_an_approver(sb):
    writer, owner = (word for word in add_demo_team(sb).split() if word.startswith("http"))

    def press(url, label):
        run_bot()
        card = httpx.get(f"{url}/state").json()["messages"][-1]
        data = next(button["data"] for row in card["rows"] for button in row if label in button["label"])
        httpx.post(f"{url}/press", data={"message": card["id"], "data": data})
        run_bot()
        return httpx.get(f"{url}/state").json()

    press(writer, "Ask for review")
    assert "Only an approver" in press(writer, "Approve and publish")["toasts"][-1]
    state = press(owner, "Approve and publish")
    assert "Bring your own teapot" in state["posts"][0]["text"] and state["group"]["title"].endswith("as Olga")
    assert [(each["isOwn"], each["colleague"]) for each in state["messages"][:2]] == [(True, ""), (False, "Wren")]
