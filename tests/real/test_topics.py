"""Watching topics on Bluesky's own servers and on snac2."""

from tests.real.readers import MARKS
from tests.support.people import key_lines

pytestmark = MARKS


def test_a_list_and_a_custom_feed_bring_their_posts_once(bsky, ada, bob):
    curator, member, shy, other = (bsky.add_account(name) for name in ("curator", "member", "shy", "other"))
    shy.hide_from_logged_out_readers()
    member.post("From before anyone watched")
    list_link, (feed_link, pick) = curator.add_list("Rocketry", member, shy), curator.add_feed("Best")
    bsky.settle()
    assert "Watching from now on: Rocketry, Best" in bob.say(f"/watch {list_link} {feed_link}").text
    assert "no such list" in ada.say(f"/watch {list_link[:-3]}222").text

    first = member.post("A thread on engines")
    member.post("Its end", under=[first])
    theirs = other.post("Picked from elsewhere")
    member.post("An answer to another", under=[theirs])
    shy.post("For members only")
    pick(theirs, first)
    bsky.settle()

    digest = bob.next_digest()
    assert digest.count("A thread on engines") == digest.count("Picked from elsewhere") == 1
    assert not [words for words in ("From before", "An answer", "For members") if words in digest]
    assert bob.next_digest() == ada.next_digest() == ""


def test_a_search_is_read_through_the_users_own_server(bsky, ada, bob):
    """This AppView takes the query as one substring, and asks for no login. The sandbox has the refusal."""
    own, author = bsky.add_account("bob"), bsky.add_account("author")
    author.post("Hydrofoils from before")
    bsky.settle()
    bob.run("connect", "bluesky", stdin=key_lines({"HANDLE": own.handle, "APP_PASSWORD": own.issue_app_password()}))
    bob.say("/watch Hydrofoils")
    assert "Watching from now on: “Hydrofoils” on Bluesky" in bob.press("Search Bluesky").text

    author.post("Hydrofoils are back")
    author.post("Something else")
    bsky.settle()

    digest = bob.next_digest()
    assert "Hydrofoils are back" in digest and "from before" not in digest and "Something else" not in digest
    assert ada.next_digest() == ""


def test_a_hashtag_brings_everyones_posts_once(snac, ada, bob):
    first, second = snac.add_account("first"), snac.add_account("second")
    first.post("From before anyone watched #gliders")
    assert "Watching from now on: #Gliders on" in bob.say(f"/watch #Gliders@{snac.host}").text

    for numbers in (range(45), range(45, 48)):
        second.post("With no tag")
        for number in numbers:
            (first, second)[number % 2].post(f"Post number {number}. #gliders")
        digest = bob.next_digest()
        assert [digest.count(f"Post number {n}.") for n in range(48)] == [int(n in numbers) for n in range(48)]
        assert "From before" not in digest and "no tag" not in digest
    assert ada.next_digest() == ""
