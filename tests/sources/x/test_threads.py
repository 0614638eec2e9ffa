import pytest

SEARCH = "GET /2/tweets/search"


def thread(sb, account, *texts, after=None):
    posts = []
    for text in texts:
        posts.append(sb.x.post(account, text, reply_to=posts[-1] if posts else after))
    return posts


def scored(sb):
    return [item["text"] for prompt in sb.gemini.prompts if prompt.kind == "score" for item in prompt.data]


@pytest.mark.parametrize("exclude_keeps_them", [True, False])
def test_a_thread_is_one_item_scored_whole_once_it_is_quiet(sb, ada, clock, settings, exclude_keeps_them):
    sb.x.exclude_keeps_self_replies = settings.X_EXCLUDE_KEEPS_SELF_REPLIES = exclude_keeps_them
    nasa = ada.watch("nasa")
    posts = thread(sb, nasa, "One", "Two")
    ada.cycle()
    clock.advance(minutes=20)
    thread(sb, nasa, "Three [score 8]", after=posts[-1])
    clock.advance(minutes=20)
    ada.cycle()
    assert scored(sb) == []

    clock.advance(minutes=11)
    ada.cycle()

    assert scored(sb) == ["One\n\nTwo\n\nThree [score 8]"]
    (digest,) = ada.digests
    assert digest.links == [posts[0].url] and "thread of 3" in digest.text
    assert not sb.calls("x", SEARCH)


def test_replies_to_others_inside_a_thread_are_not_parts(sb, ada, clock):
    nasa = ada.watch("nasa")
    posts = thread(sb, nasa, "One", "Two [score 8]")
    question = sb.x.post(sb.x.add_user("fan"), "Why?", reply_to=posts[0])
    thread(sb, nasa, "Because", "And also", after=question)
    clock.advance(minutes=31)

    ada.cycle()

    assert scored(sb) == ["One\n\nTwo [score 8]"] and not sb.calls("x", SEARCH)


def test_a_chain_under_someone_elses_post_is_no_item(sb, ada, clock):
    nasa = ada.watch("nasa")
    thread(sb, nasa, "A reply [score 9]", "More of it [score 9]", after=sb.x.post(sb.x.add_user("esa"), "Theirs"))
    clock.advance(minutes=31)

    ada.cycle()

    assert scored(sb) == []


def test_missing_parts_are_searched_for_once(sb, ada, clock):
    nasa = sb.x.add_user("nasa")
    posts = thread(sb, nasa, "One", "Two", "Three", "Four")
    clock.advance(seconds=5)
    ada.watch("nasa")
    thread(sb, nasa, "Five [score 8]", after=posts[-1])
    clock.advance(minutes=31)
    sb.fail("x", SEARCH, "error")

    assert ada.cycle()["threads"]["status"] == "failed"
    ada.cycle()
    ada.cycle()

    assert scored(sb) == ["One\n\nTwo\n\nThree\n\nFour\n\nFive [score 8]"]
    assert len(sb.calls("x", SEARCH)) == 2


@pytest.mark.slow
def test_a_thread_read_over_several_days_of_a_small_budget_is_announced_once(sb, ada, clock):
    ada.tenant.change(budget=2)
    thread(sb, ada.watch("nasa"), *(f"Part {number} [score 8]" for number in range(35)))
    for _ in range(6):
        clock.advance(hours=25)
        ada.cycle()

    (digest,) = ada.digests
    assert "thread of 35" in digest.text


def test_nothing_more_is_bought_for_an_account_that_was_removed(sb, ada, clock):
    nasa = sb.x.add_user("nasa")
    posts = thread(sb, nasa, "One", "Two")
    clock.advance(seconds=5)
    ada.watch("nasa", "--auto-approve")
    thread(sb, nasa, "Three [score 8]", after=posts[-1])
    ada.cycle()
    ada.say("/accounts")
    for label in ("@nasa", "Remove", "Yes"):
        ada.press(label)
    clock.advance(minutes=31)

    ada.cycle()

    assert len(sb.x.reads(ada.x)) == 1 and not ada.drafts


def test_a_thread_whose_middle_was_deleted_is_still_scored(sb, ada, clock):
    posts = thread(sb, ada.watch("nasa"), "One", "Two", "Three [score 8]")
    sb.x.delete(posts[1])
    clock.advance(minutes=31)

    ada.cycle()

    assert scored(sb) == ["One\n\nThree [score 8]"]


def test_a_continuation_updates_the_digest_and_raises_no_second_alert(sb, ada, clock):
    nasa = ada.watch("nasa")
    first = sb.x.post(nasa, "One [score 8]")
    ada.cycle()
    thread(sb, nasa, "Two", after=first)

    for _ in range(2):
        ada.cycle()
        clock.advance(minutes=31)

    (digest,) = ada.chat.messages
    assert "One [score 8] Two" in digest.text


def test_a_dull_post_that_grows_into_a_good_thread_is_announced(sb, ada, clock):
    nasa = ada.watch("nasa")
    first = sb.x.post(nasa, "A thread: [score 3]")
    ada.cycle()
    thread(sb, nasa, "The substance [score 9]", after=first)
    clock.advance(minutes=31)

    ada.cycle()

    assert ada.last.links == [first.url]
