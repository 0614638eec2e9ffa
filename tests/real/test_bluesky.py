"""Watching accounts on Bluesky's own servers."""

from tests.real.readers import MARKS

pytestmark = MARKS


def told_to_the_model(sb):
    return " ".join(str(request.json) for request in sb.calls("gemini", "POST"))


def test_an_authors_own_posts_arrive_once_with_what_lies_outside_their_text(sb, bsky, ada, bob):
    author, other = bsky.add_account("author"), bsky.add_account("other")
    author.post("From before anyone watched [score 9]")
    bsky.settle()
    ada.say(f"/watch @{author.handle}")
    bob.say(f"/watch https://bsky.app/profile/{author.handle}")

    thread = []
    for text in ("A thread on engines [score 9]", "Its middle", "Its end"):
        thread.append(author.post(text, under=thread))
    theirs = other.post("Words of another [score 9]")
    author.repost(theirs)
    answer = author.post("An answer to another [score 9]", under=[theirs])
    author.post("More of that answer [score 9]", under=[theirs, answer])
    author.post("Quite so [score 8]", quoting=other.post("The quoted claim"))
    author.post("Look 👀 [score 8]", alt="A rocket on its pad")
    author.post("Hard to see [score 7]", alt="", label="graphic-media")
    bsky.settle()

    for reader in (ada, bob):
        digest = reader.next_digest()
        assert "4 posts" in digest and "thread of 3" in digest and "Look 👀" in digest and "graphic media" in digest
        assert "another" not in digest and "that answer" not in digest and "From before" not in digest
    assert all(words in told_to_the_model(sb) for words in ("Its end", "The quoted claim", "A rocket on its pad"))
    assert f"https://bsky.app/profile/{author.did}/post/{thread[0]['uri'].split('/')[-1]}" in ada.digests[0].links
    assert ada.next_digest() == bob.next_digest() == ""


def test_more_posts_than_fit_on_a_page_all_arrive(bsky, bob):
    author = bsky.add_account("author")
    author.post("From before anyone watched")
    bsky.settle()
    bob.run("watch", f"@{author.handle}")
    for number in range(45):
        author.post(f"Post number {number}.")
    bsky.settle()

    digest = bob.next_digest()

    assert [digest.count(f"Post number {number}.") for number in range(45)] == [1] * 45


def test_an_author_who_hides_from_logged_out_readers_is_not_shown(bsky, ada, bob):
    author, quoter = bsky.add_account("shy"), bsky.add_account("quoter")
    bsky.settle()
    bob.run("watch", f"@{author.handle}", f"@{quoter.handle}")

    author.hide_from_logged_out_readers()
    quoter.post("Quite so", quoting=author.post("For members only"))
    bsky.settle()

    assert "logged in" in ada.say(f"/watch @{author.handle}").text
    assert "Quite so" in bob.next_digest()
    assert not bob.told("For members only") and len(bob.told("logged in")) == 1


def test_everyone_that_an_account_follows_is_previewed_and_then_watched(bsky, ada, bob):
    fan, shy, *open_ones = (bsky.add_account(name) for name in ("fan", "shy", "first", "second"))
    for account in (shy, *open_ones):
        fan.follow(account)
    shy.hide_from_logged_out_readers()
    bsky.settle()

    preview = bob.say(f"/watch everyone that @{fan.handle} follows")
    assert all(account.handle in preview.text for account in open_ones) and shy.handle not in preview.text
    bob.press("Watch", preview)
    for account in (fan, shy, *open_ones):
        account.post(f"News from {account.handle}")
    bsky.settle()

    digest = bob.next_digest()
    assert "2 posts" in digest and all(f"News from {account.handle}" in digest for account in open_ones)
    assert ada.next_digest() == ""
