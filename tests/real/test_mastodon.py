"""Watching accounts on two servers of the Mastodon API."""

from tests.real.readers import MARKS

pytestmark = MARKS


def test_an_authors_own_public_posts_arrive_once_with_their_warnings(fedi, ada, bob):
    author, other = fedi.add_account("author"), fedi.add_account("other")
    old = author.post("From before anyone watched [score 9]")
    ada.say(f"/watch {author.handle}")
    bob.say(f"/watch {old['account']['url']}")

    first = author.post("A thread on R&D 🚀 [score 9]")
    author.post("Its end", under=author.post("Its middle", under=first))
    theirs = other.post("Words of another [score 9]")
    author.boost(old)
    author.post("More of that answer [score 9]", under=author.post("An answer to another [score 9]", under=theirs))
    author.post("For followers [score 9]", visibility="private")
    author.post("How the film ends [score 8]", spoiler_text="Spoilers")

    for reader in (ada, bob):
        digest = reader.next_digest()
        assert "2 posts" in digest and "thread of 3" in digest and "R&D 🚀" in digest and "Spoilers" in digest
        assert not [words for words in ("another", "that answer", "From before", "For followers") if words in digest]
        assert first["url"] in reader.digests[0].links
    assert ada.next_digest() == bob.next_digest() == ""


def test_nothing_is_missed_or_repeated_however_the_server_pages(fedi, bob):
    """snac2 sends everything whatever is asked, and its ids have no order within a second."""
    author = fedi.add_account("author")
    bob.run("watch", author.handle)

    for numbers in (range(45), range(45, 48), range(48, 51)):
        for number in numbers:
            author.post(f"Post number {number}.")
        digest = bob.next_digest()
        assert [digest.count(f"Post number {n}.") for n in range(51)] == [int(n in numbers) for n in range(51)]


def test_everyone_that_an_account_follows_is_previewed_and_then_watched(mastodon_mock, bob):
    fan, followed = mastodon_mock.add_account("fan"), mastodon_mock.add_account("followed")
    fan.follow(followed)

    preview = bob.say(f"/watch everyone that {fan.handle} follows")
    assert followed.username in preview.text
    bob.press("Watch", preview)
    followed.post("News")

    assert "News" in bob.next_digest()
