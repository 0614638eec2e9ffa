"""Drafts of the earlier releases in states that their recordings do not have."""

import json

import pytest
from django.db import connection

from tests.released.releases import Release
from tests.support.people import command, do, run_bot

pytestmark = pytest.mark.slow


def sql(statement, *values):
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


@pytest.mark.parametrize("release", [Release(1)])
def test_a_rewrite_from_release_1_can_be_undone_after_a_later_edit(release, cast, not_upgraded):
    draft = next(row for row in release.rows("publishing_draft") if row["status"] == "draft" and row["chat_id"] == 1001)
    before = json.dumps([{"text": "Mine", "media": []}, {"text": "Too", "media": []}])
    sql("UPDATE publishing_draft SET undo_parts = %s WHERE id = %s", before, draft["id"])
    command("migrate")
    cast.ada.chat.press_data(f"edit:{draft['id']}:{draft['revision']}:0")
    run_bot()

    do(cast.ada, ">Edited", "Undo", "Undo")

    assert cast.ada.drafts.get(pk=draft["id"]).text == "Mine\n\nToo"


@pytest.mark.parametrize("release", [Release(2)])
def test_no_new_draft_gets_an_id_that_a_copy_had(release, cast, not_upgraded):
    rows = release.rows("publishing_draft")
    last = max(row["id"] for row in rows)
    assert next(row for row in rows if row["id"] >= last - 1 and row["original_id"])
    # So that a copy has the highest id.
    for table in ("publishing_card", "publishing_part"):
        sql(f"DELETE FROM {table} WHERE draft_id = %s", last)
    sql("DELETE FROM publishing_draft WHERE id = %s", last)
    command("migrate")

    cast.ada.run("add_draft", "--text=New")

    assert cast.ada.drafts.last().pk > last


@pytest.mark.parametrize("release", [Release(2)])
def test_what_was_edited_on_a_copy_stays_that_accounts_own(release, cast, not_upgraded):
    part = [row for row in release.rows("publishing_part") if row["text"] == "Scheduled and tailored"][-1]
    version = {"parts": [{"text": part["text"], "media": []}], "quote": "none", "model_text": "", "overrides": {}}
    sql("UPDATE publishing_part SET text = 'Edited for one' WHERE id = %s", part["id"])
    sql(
        "INSERT INTO publishing_version (chat_id, draft_id, content, is_undone, replaced_at) "
        "VALUES (1001, %s, %s, false, CURRENT_TIMESTAMP)",
        part["draft_id"],
        json.dumps(version),
    )
    command("migrate")

    do(cast.ada, ">/cancel", ">/queue", "Scheduled and", "Edit", ">For the rest")

    assert all(text in cast.ada.told("For the rest")[-1].text for text in ("Edited for one", "Mastodon's own words"))
