"""The editor, and deciding on a draft."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from publishing.models import Correction, Version
from tests.support.accounts import Elsewhere
from tests.support.media_samples import jpeg
from tests.support.people import do, run_bot
from tests.web.browsing import Browser

NEW = "/app/drafts/new/"


def editor_of(web, person):
    return web.open(f"/app/drafts/{person.drafts.last().pk}/")


@pytest.mark.slow
def test_a_thread_with_a_picture_goes_out_as_previewed_and_once(web, ada, bob):
    web.open(NEW).press("Add a part", text="Second\r\nline")
    photo = {"file-1": SimpleUploadedFile("moon.jpg", jpeg())}
    web.press("Save and preview", text=["Second\r\nline", "First"], **photo)
    (alt,) = web.page.xpath("//input[starts-with(@name, 'alt-')]/@name")
    web.press("Move part 2 up", **{alt: "The moon"})
    assert web.fields == ["First", "Second\nline"] and "11/280" in web.text and "Alt: The moon" in web.text
    assert web.client.get(web.page.xpath("//figure/img/@src")[0])["Content-Type"] == "image/jpeg"

    assert "For @ada on X" in web.press("Publish").text and not ada.posted
    _, url, form = web.form(web.find("//button", "Publish now · $0.035"))
    for _ in range(2):
        web.client.post(url, form)
        run_bot()

    assert ada.posted == ["First", "Second\nline"] and ada.posts[0].media[0].alt_text == "The moon" and not bob.posted
    assert "Published" in ada.last.text and "published" in editor_of(web, ada).text
    web.press("Yes, take it down")
    assert not ada.posted and "Taken down" in web.text


@pytest.mark.slow
def test_publishing_from_an_old_page_sends_nothing(web, ada):
    ada.say("What the page shows")
    editor_of(web, ada).press("Publish")
    do(ada, "Edit", ">Something else")
    assert "has changed since" in web.press("Publish now").text and "Something else" in web.text
    run_bot()
    assert not ada.posted


@pytest.mark.slow
def test_each_account_has_a_tab_with_its_own_text_and_options(web, ada):
    elsewhere = Elsewhere(ada)
    web.open(NEW).press("Bluesky", text="Hello @nasa. " + "A long sentence goes on. " * 11).press("Mastodon")
    assert "No @ before" in web.text and "2 of 2" in web.text
    web.press("Mastodon").press("Write its own")
    web.press("Save and preview", text="Just for here", **{"option-visibility": "unlisted"})
    web.press("Publish").press("Publish now")
    run_bot()

    assert len(ada.posted) == 2 and len(elsewhere.skeets) == 1
    assert [(each.text, each.visibility) for each in elsewhere.toots] == [("Just for here", "unlisted")]


@pytest.mark.slow
def test_a_run_of_typing_is_one_draft_one_undo_step_and_one_correction(web, ada):
    web.open(NEW).autosave("H", is_heard=False)
    assert "5/280" in web.autosave("Hello").text
    assert [each.text for each in ada.drafts] == ["Hello"]

    ada.drafts.update(model_text="Hello")
    editor_of(web, ada)
    for text, is_heard in (("Hello t", True), ("Hello there, you", False), ("Hello t", True), ("Hello there", True)):
        assert web.autosave(text, is_heard=is_heard).status_code == 200 and ada.drafts.get().text == text
    assert list(Correction.unscoped.values_list("before", "after")) == [("Hello", "Hello there")]
    assert Version.unscoped.count() == 1 and web.press("Undo", text="Hello there").fields == ["Hello"]


def test_a_save_that_a_button_overtook_changes_nothing(web, ada):
    ada.say("Old")
    late = Browser()
    late.client = web.client
    editor_of(web, ada).autosave("Older")
    late.page, late.url = web.page, web.url
    web.press("Save and preview", text="Newest")
    assert late.autosave("Newer").status_code == 409 and ada.drafts.get().text == "Newest"


@pytest.mark.slow
@pytest.mark.parametrize(("choice", "texts"), [("Keep mine", ["Mine"]), ("Save mine as", ["From the chat", "Mine"])])
def test_a_change_in_the_chat_and_one_here_are_both_kept_until_the_user_chooses(web, ada, choice, texts):
    ada.say("Original")
    editor_of(web, ada)
    do(ada, "Edit", ">From the chat")

    assert web.autosave("Mine").status_code == web.press("Publish", text="Mine").status == 409
    assert web.fields == ["Mine"] and "From the chat" in web.text
    web.press(choice)
    assert [each.text for each in ada.drafts] == texts


def test_a_page_on_which_nothing_was_typed_undoes_no_change_made_elsewhere(web, ada):
    ada.say("Original")
    editor_of(web, ada)
    editor_of(Browser(ada.id), ada).press("Save and preview", text="From a second device")
    assert "has changed since" in web.press("Delete").text and web.fields == ["From a second device"]


@pytest.mark.slow
def test_words_outlive_a_draft_that_went_out_and_a_login_that_ended(web, ada):
    ada.say("Original")
    editor_of(web, ada)
    ada.press("Publish")
    assert "Keep mine" not in web.press("Save and preview", text="Too late").buttons and web.fields == ["Too late"]
    do(ada, ">/app", "Sign out everywhere")
    assert "Too late" in web.press("Save mine as").text and web.status == 403 and ada.posted == ["Original"]


@pytest.mark.slow
def test_editing_a_scheduled_post_holds_it_until_it_is_confirmed(clock, web, ada, wait):
    ada.schedule("Tpyo", at="in 2h")
    editor_of(web, ada).press("Save and preview")
    assert ada.drafts.get().status == "scheduled"
    assert "Held" in web.autosave("Typo").text and "Changed since" in web.open("/app/inbox/").text
    web.follow("See the remedies").press("Keep Wed 10 Feb, 12:00")
    wait(hours=2)
    assert ada.posted == ["Typo"] and "Nothing is waiting" in web.open("/app/inbox/").text


@pytest.mark.parametrize(("text", "why"), [("a" * 25_001, "the limit is"), ("a\0b", "not valid"), (None, "like a key")])
def test_text_that_cannot_be_stored_stays_in_its_field(web, ada, text, why):
    web.open(NEW).press("Publish", text=text or ada.gemini_key)
    assert (web.status, ada.drafts.count()) == (422, 0) and why in web.text and len(web.fields[0]) > 1


def test_a_file_that_is_no_picture_is_refused_and_the_words_are_kept(web, ada):
    web.open(NEW).press("Save and preview", text="Kept", **{"file-0": SimpleUploadedFile("notes.jpg", b"words")})
    assert "notes.jpg was not added" in web.text and web.fields == ["Kept"]


@pytest.mark.slow
def test_a_long_text_is_split_rewritten_deleted_and_brought_back(web, ada):
    web.open(NEW).press("Save and preview", text="A long sentence goes on. " * 14).press("Split into a thread")
    written = web.fields
    assert len(written) == 2 and web.press("Rewrite", instruction="Shorter").fields != written
    assert "No drafts" in web.press("Undo").press("Delete").text and web.press("Undo").fields == written


@pytest.mark.slow
def test_a_writer_asks_and_only_an_approver_sends_it(acme):
    writer, approver = Browser(acme.wren.id), Browser(acme.abe.id)
    writer.open(NEW).press("Publish", text="Our news")
    assert not any("Publish" in label or "slot" in label for label in writer.buttons)
    assert writer.press("Ask for review", do="publish").status == 403
    editor_of(writer, acme).press("Submit").press("Ask for review")

    approver.open("/app/inbox/").follow("Review").press("Send back", text="Say when")
    assert "Say when" in editor_of(writer, acme).text
    writer.press("Submit", text="Our news, today").press("Ask for review")
    assert "Changed since it was last reviewed" in approver.open("/app/inbox/").follow("Review").text
    approver.press("Approve and publish now")
    run_bot()
    assert acme.posted == ["Our news, today"]


def test_a_post_made_by_hand_is_marked_posted_and_takes_its_link(web, ada):
    link = "https://www.linkedin.com/posts/ada_shipped-activity-7"
    ada.run("connect", "linkedin_by_hand", stdin="HANDLE=ada-l")
    ada.schedule("We shipped", options=["--to=linkedin"])
    run_bot()

    web.open("/app/inbox/").follow("See the remedies").press("Posted")
    assert "not a link to a post" in web.press("Add its link", link="https://example.com/post").text
    assert "Add its link" not in web.press("Add its link", link=link).buttons
    assert link in ada.say("/posts").links
