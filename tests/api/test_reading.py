"""Sources and items."""

import pytest

from tests.support.people import run_bot
from tests.support.programs import refusal
from twitter.ranking.taste import newest_feedback


@pytest.mark.slow
def test_sources_are_added_changed_and_removed_and_the_user_is_told_once(sb, ada, script, trusted):
    feeds = [f"{sb.web.feed(f'/{name}', 'Blog').url}?key=private" for name in "ab"]
    jobs = [
        script.finish(script.ask("POST", "/sources", {"source": feed, "threshold": 8})) for feed in [*feeds, feeds[0]]
    ]
    first, second, again = (job["source_id"] for job in jobs)
    path = f"/sources/{first}"

    assert first == again != second and "key=private" not in script.send("GET", "/sources").text
    assert script.ask("PATCH", path, {"paused": True})["paused"] and script.get(path)["threshold"] == 8
    assert refusal(script.send("PATCH", path, {"hashtags": "#ad"})) == (403, "forbidden")
    for source in ("x.com/i/lists/1", "rockets"):
        assert refusal(script.send("POST", "/sources", {"source": source})) == (422, "invalid")
    assert script.finish(script.ask("POST", "/sources", {"source": "@nobody"}))["status"] == "failed"
    script.ask("DELETE", f"/sources/{second}")
    run_bot()
    assert len(ada.told("“CI” changed what you watch")) == len(ada.chat.messages) == 1
    assert trusted.ask("PATCH", path, {"hashtags": "python"})["hashtags"] == "#python"
    assert [source["id"] for source in script.get("/sources")["items"]] == [first]


def test_items_are_paged_and_rated(ada, script, item):
    assert (item["score"], item["in_digest"], item["untrusted"]["author"]) == (9, True, "@nasa")
    first, last = (script.get(f"/items?limit=1&offset={offset}") for offset in (0, 1))
    assert (first["total"], first["next_offset"], last["next_offset"]) == (2, 1, None)
    assert script.get("/items?min_score=5")["items"] == [item]

    assert script.ask("PUT", f"/items/{item['id']}/feedback", {"liked": False})["liked"] is False
    assert [opinion.liked for opinion in newest_feedback(ada.id)] == [False]


def test_a_pause_stops_a_waiting_job_from_buying_a_look_up(sb, ada, script):
    sb.x.add_user("esa")
    job = script.ask("POST", "/sources", {"source": "@esa"})
    sb.requests.clear()

    ada.say("/pause")

    assert "paused the bot" in str(script.get(f"/jobs/{job['id']}")) and not sb.calls("x")
