"""One post for several accounts: what each gets, and that none suffers for another."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from contentbot.bot.screens import exports
from contentbot.ops.keys import reseal_everything
from publishing.accounts import addressing, connecting
from publishing.delivery import holds
from publishing.delivery.states import open_holds
from publishing.delivery.takedown import take_down
from publishing.drafts import deleting, edit, reposting
from publishing.drafts.selection import Stale, find
from publishing.models import Hold, Media
from publishing.schedule import scheduling
from publishing.writer import drafting
from tenants.connections import MAX_ACCOUNTS, Accounts
from tenants.context import open_context
from tenants.errors import InvalidInput
from tenants.keys.encryption import new_secret
from tenants.models import Connection, Credential, Notice
from tenants.problems import service_problems
from tests.support.media_samples import jpeg
from tests.support.people import command, key_lines, run_bot

POST = "POST /2/tweets$"
BOTH = ("--to", "x:ada", "--to", "x:work")
LONG = "A sentence that takes some room. " * 12


class Account:
    """Another X account of the person's."""

    def __init__(self, person, handle, **profile):
        self.sb, self.x = person.sb, person.sb.x.add_user(handle, **profile)
        self.keys = self.sb.x.issue_keys(self.x)
        person.run("connect", "x", stdin=key_lines(self.keys.as_env()))
        self.id = addressing.find_account(person.tenant, f"x:{handle}").pk

    @property
    def posted(self):
        return [post.text for post in self.sb.x.posts_by(self.x)]


@pytest.fixture
def work(ada, bob):
    yield Account(ada, "work", premium=True)
    assert (bob.posted, bob.chat.messages) == ([], [])


@pytest.fixture
def picture(tmp_path):
    (path := tmp_path / "picture").write_bytes(jpeg())
    return ("--media", path)


def post(person):
    return person.drafts.last()


def seen(draft):
    draft.refresh_from_db()
    return getattr(draft, "number", draft.pk), draft.revision


def delivery_to(person, account):
    return person.deliveries.get(connection=account.id)


def send_on(person, draft, account):
    return person.drafts.get(pk=reposting.send_on(person.tenant, draft.pk, connection_id=account.id))


def receipts(person):
    return Notice.objects.for_chat(person.id).filter(kind="outcome").count()


def test_a_second_account_is_added_and_the_first_stays_the_default_and_the_reader(ada, work):
    ada.schedule("Usual")
    ada.schedule("At work", options=("--to", "x:@Work"))
    run_bot()

    assert (ada.posted, work.posted, ada.tenant.x_reader.x_user_id) == (["Usual"], ["At work"], ada.x.id)
    with pytest.raises(CommandError, match="x:ada, x:work"):
        ada.schedule("Nowhere", options=("--to", "x:bob"))


def test_each_account_gets_its_own_split_and_upload_and_there_is_one_receipt(ada, work, picture):
    ada.schedule(LONG.strip(), options=(*BOTH, *picture))
    assert scheduling.queued_posts(ada.id).get() == post(ada)
    run_bot()

    assert (len(ada.posted), " ".join(ada.posted), work.posted) == (2, LONG.strip(), [LONG.strip()])
    assert [len(each.media) for each in ada.posts + ada.sb.x.posts_by(work.x)] == [1, 0, 1]
    assert (post(ada).status, receipts(ada)) == ("published", 1)
    assert [each.url.split("/")[3] for each in ada.deliveries] == ["ada", "work"]


@pytest.mark.slow
def test_one_dead_login_holds_up_no_other_account_and_is_not_cleared_by_its_success(ada, work, wait):
    work.keys.revoked = True
    for text in ("One", "Two"):
        ada.schedule(text, options=("--to", "x:work", "--to", "x:ada"))
    ada.cycle()
    wait(minutes=1)
    assert (ada.posted, work.posted, service_problems(ada.id).count()) == (["One", "Two"], [], 1)
    assert len(ada.told("⚠️ @work on X")) == 1

    ada.run("connect", "x", stdin=key_lines(ada.sb.x.issue_keys(work.x).as_env()))
    wait(minutes=6)

    assert (ada.posted, work.posted, receipts(ada)) == (["One", "Two"], ["One", "Two"], 2)


def test_a_lost_answer_is_settled_for_its_own_account(sb, ada, work, wait):
    sb.x.refuses_duplicates = False
    sb.fail("x", POST, "lose_reply", skip=1)
    ada.schedule("Once", options=BOTH)
    run_bot()
    wait(minutes=4)

    assert (ada.posted, work.posted, post(ada).status) == (["Once"], ["Once"], "published")


def test_a_choice_or_an_override_is_a_new_revision_and_the_next_draft_inherits_neither(ada, work):
    draft = edit.create_draft(ada.tenant, ["For all"])
    old = seen(draft)
    addressing.switch_account(ada.tenant, *old, connection_id=work.id, is_on=True)
    addressing.set_text_for(ada.tenant, *seen(draft), connection_id=work.id, texts=["For work", "And more"])
    with pytest.raises(Stale):
        scheduling.schedule(ada.tenant, *old)

    scheduling.schedule(ada.tenant, *seen(draft))
    ada.schedule("Next")
    run_bot()

    assert (ada.posted, work.posted) == (["For all", "Next"], ["For work", "And more"])


def test_editing_all_withdraws_every_consent_and_keeps_what_was_edited_for_one(ada, work, wait):
    ada.schedule("First", at="in 1h", options=BOTH)
    edit.edit_part(ada.id, *seen(delivery_to(ada, work)), position=0, text="Only at work")
    edit.edit_part(ada.id, *seen(post(ada)), position=0, text="Second")
    wait(minutes=61)
    assert (ada.posted, work.posted) == ([], [])

    holds.resolve(ada.tenant, open_holds(ada.id).get().pk, holds.Answer.SEND_NOW)
    run_bot()

    assert (ada.posted, work.posted) == (["Second"], ["Only at work"])


def test_moving_all_never_repeats_an_account_that_has_it(ada, work, wait):
    ada.schedule("Once", at="in 1h", options=BOTH)
    scheduling.schedule(ada.tenant, *seen(delivery_to(ada, work)))
    run_bot()
    scheduling.unschedule(ada.id, *seen(post(ada)))
    wait(hours=2)
    assert ada.posted == []

    scheduling.schedule(ada.tenant, *seen(post(ada)), at=timezone.now() + timedelta(hours=1))
    wait(hours=1)

    assert (ada.posted, work.posted, post(ada).status) == (["Once"], ["Once"], "published")


def test_deleting_all_can_be_undone_and_a_shared_file_goes_with_its_last_row(ada, work, picture, wait):
    ada.schedule("Look", at="in 1h", options=(*BOTH, *picture))
    deleting.delete_draft(ada.id, *seen(post(ada)))
    assert not scheduling.queue_of(ada.id)
    deleting.undelete(ada.id, *seen(post(ada)))
    holds.resolve(ada.tenant, open_holds(ada.id).get().pk, holds.Answer.KEEP_TIME)
    deleting.delete_draft(ada.id, *seen(delivery_to(ada, work)))
    wait(minutes=61)
    assert (len(ada.posts[0].media), work.posted, post(ada).status) == (1, [], "published")

    file = Media.objects.for_chat(ada.id).first().file
    Media.objects.for_chat(ada.id).delete()
    assert not file.storage.exists(file.name)


def test_taking_down_one_and_then_all(ada, work):
    ada.schedule("Oops", options=BOTH)
    run_bot()
    with open_context(ada.id) as context:
        take_down(context, delivery_to(ada, work).number)
        assert (ada.posted, work.posted, post(ada).status) == (["Oops"], [], "published")
        take_down(context, post(ada).pk)

    assert (ada.posted, post(ada).status) == ([], "taken_down")


def test_taking_down_all_looks_for_a_delivery_whose_answer_was_lost(sb, ada, work):
    sb.fail("x", POST, "lose_reply", skip=1)
    ada.schedule("Oops", options=BOTH)
    run_bot()
    assert work.posted == ada.posted == ["Oops"] and post(ada).status == "publishing"
    with open_context(ada.id) as context:
        take_down(context, post(ada).pk)

    assert (ada.posted, work.posted) == ([], [])


def test_a_published_post_is_sent_on_once_and_only_with_consent(ada, work, picture):
    published = ada.schedule("Worth repeating", options=picture)
    run_bot()
    draft, again = (send_on(ada, published, work) for _ in range(2))
    run_bot()
    assert draft == again and work.posted == [] and not find(ada.id, draft.pk).variants()[0].is_repeat

    scheduling.schedule(ada.tenant, *seen(draft))
    run_bot()

    assert ada.posted == work.posted == ["Worth repeating"]


@pytest.mark.slow
def test_sending_on_never_offers_an_account_that_has_the_post_or_is_still_to_get_it(ada, work):
    first = ada.schedule("Round trip")
    run_bot()
    second = send_on(ada, first, work)
    scheduling.schedule(ada.tenant, *seen(second))
    ada.schedule("Half out", at="in 1h", options=BOTH)
    scheduling.schedule(ada.tenant, *seen(post(ada).deliveries.first()))
    run_bot()
    scheduling.unschedule(ada.id, *seen(post(ada)))

    for draft in (*ada.drafts.filter(pk__in=[first.pk, second.pk]), post(ada)):
        assert reposting.accounts_to_send_on_to(find(ada.id, draft.pk)) == []


def test_sending_on_to_an_account_whose_delivery_was_deleted_brings_it_back(ada, work):
    ada.schedule("Once", options=BOTH)
    deleting.delete_draft(ada.id, *seen(delivery := delivery_to(ada, work)))
    run_bot()
    undo = seen(delivery)
    assert reposting.send_on(ada.tenant, post(ada).pk, connection_id=work.id) == delivery.number
    scheduling.schedule(ada.tenant, *seen(delivery))
    run_bot()

    with pytest.raises(Stale):
        deleting.undelete(ada.id, *undo)
    assert work.posted == ["Once"]


def test_an_account_that_takes_over_the_reading_does_not_inherit_the_others_delivery(sb, ada, work, wait):
    sb.x.refuses_duplicates = False
    ada.schedule("Once", at="in 1h", options=BOTH)
    connecting.connect(ada.id, work.keys.as_env())
    scheduling.schedule(ada.tenant, *seen(post(ada)))
    wait(minutes=61)

    assert (ada.posted, work.posted) == ([], ["Once"])


def test_slots_and_voice_can_differ_by_account(sb, ada, work, clock):
    addressing.set_account_slots(ada.tenant, work.id, "daily 20:00")
    ada.run("add_draft", "--text=Hello", *BOTH)
    scheduling.schedule_in_next_slots(ada.tenant, *seen(post(ada)))
    assert [each.scheduled_at.hour for each in scheduling.queue_of(ada.id)] == [13, 20]

    addressing.set_account_voice(ada.tenant, work.id, "Dry and formal")
    with open_context(ada.id) as context:
        drafting.rewrite_for(context, *seen(post(ada)), connection_id=work.id)

    assert "Dry and formal" in str(sb.gemini.prompts[-1])
    assert [bool(each.own_texts) for each in ada.deliveries] == [False, True]


def test_disconnecting_unschedules_that_account_alone_and_deletes_its_secrets(ada, work, wait):
    ada.schedule("Later", at="in 1h", options=BOTH)
    before = Credential.objects.for_chat(ada.id).count()

    assert connecting.disconnect(ada.tenant, work.id) == (1, 0, False)
    wait(minutes=61)

    assert (ada.posted, work.posted, delivery_to(ada, work).status) == (["Later"], [], "draft")
    assert Credential.objects.for_chat(ada.id).count() == before - 1


def test_another_users_account_cannot_be_chosen(ada, bob, work):
    draft = edit.create_draft(bob.tenant, ["Mine"])
    with pytest.raises(Connection.DoesNotExist):
        addressing.choose_accounts(bob.tenant, *seen(draft), connection_ids=[work.id])


@pytest.mark.slow
def test_there_is_a_limit_to_the_accounts(ada):
    for number in range(MAX_ACCOUNTS - 1):
        connecting.add_account(ada.id, "x_by_hand", {"HANDLE": f"ada{number}"})
    with pytest.raises(InvalidInput, match="20 accounts"):
        connecting.add_account(ada.id, "x_by_hand", {"HANDLE": "one_more"})
    assert len(Accounts(ada.tenant).connected) == MAX_ACCOUNTS


def test_a_user_with_no_keys_posts_by_hand(sb, bob):
    command("add_user", 3003)
    command("connect", 3003, "x_by_hand", stdin="HANDLE=@cy")
    assert "$0" in command("add_draft", 3003, "--text=Hello", "--at=now", "--to=x")
    run_bot()

    asked = open_holds(3003).get(reason=Hold.Reason.BY_HAND)
    assert holds.mark_posted_by_hand(3003, asked.pk).status == "published" and not sb.calls("x", POST)


@pytest.mark.slow
def test_a_sheets_account_column_is_obeyed(ada, work, clock, wait, tmp_path):
    rows = ["Mine,11:00,@ada", "Theirs,11:01,@work", f'{LONG}end,11:02,"@ada, @work"', "Twin,11:03,@ada"]
    rows += ["Twin,11:03,@work", "Usual,11:04,", "Lost,11:05,@bob"]
    (sheet := tmp_path / "plan.csv").write_text(
        "\n".join(["text,time,account", *rows]).replace(",11:", ",2027-02-10 11:")
    )

    assert "@ada on X in 2 parts, @work on X" in ada.run("import_drafts", sheet)
    assert scheduling.queued_posts(ada.id).count() == 5
    wait(minutes=70)
    ada.run("import_drafts", sheet)

    assert (ada.posted[0], ada.posted[3:]) == ("Mine", ["Twin", "Usual"])
    assert work.posted == ["Theirs", f"{LONG}end", "Twin"] and not scheduling.queue_of(ada.id)


def test_the_export_names_each_account_and_no_secret(ada, work):
    ada.schedule("Hello", options=BOTH)
    table, profile = (b"".join(exports.FILES[name](ada.tenant)).decode() for name in ("drafts.csv", "profile.json"))

    assert table.count("Hello") == 2 and "@work on X" in table
    assert '"handle": "work"' in profile and work.keys.access_secret not in profile


def test_a_second_accounts_keys_survive_rotation(ada, work, settings):
    old = settings.ENCRYPTION_KEYS
    settings.ENCRYPTION_KEYS = [new_secret(), *old]
    reseal_everything()
    settings.ENCRYPTION_KEYS = settings.ENCRYPTION_KEYS[:1]
    ada.schedule("Hello", options=("--to", "x:work"))
    run_bot()

    assert work.posted == ["Hello"]
