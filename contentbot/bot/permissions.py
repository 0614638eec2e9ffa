"""Who in a team may use each command and button, and where it is answered.

Whatever is not listed is for owners, and is answered in their private chat, so that a new route can neither be
misused nor show a secret to the group. A question or a job has the permission of the route that began it.
What may be done with one particular draft is decided again in `publishing/drafts/rights.py`.
"""

from typing import NamedTuple

from tenants.models import Role


class Permission(NamedTuple):
    role: Role
    is_private: bool = False


UNLISTED = Permission(Role.OWNER, is_private=True)
ANY_MEMBER = Permission(Role.WRITER)

# A command has its slash, and a button has none.
_ROUTES = {
    ANY_MEMBER: """
        /start /help /cancel /team /forget /status /spend /settings /sources /accounts /missed /taste /voice /why
        /draft /drafts /reviews /queue /posts /stats /mentions /video
        go list open menu posts batch proposals arrange team reviews it_was_me forget_me
        /saved /search page rate review comment account item save read read_on summarise found roundup round_up
        write_roundup source find_source folder /rate start_rating rate_offered /mute /follow word_rules word_rule
        edit add_part remove_part split quote rewrite tone undo redo image draw detach alt use_words
        compose develop angles angle ask_me suggest_alt use_alt stance follow_up again send_on
        to to_set tailor own_text shared_text own_rewrite option option_pick
        ask_review suggest suggest_at unschedule delete undelete
        mentions inboxes unanswered answer answer_with dismiss
        import_order import_pick import_column import_again import_beside import_rows import_undo dates import
        video videos video_topic video_pick video_text video_undo video_discard video_reopen
    """,
    Permission(Role.WRITER, is_private=True): """
        /token /app sign_out tokens new_token revoke_token
    """,
    Permission(Role.APPROVER): """
        /pause /resume /watch
        approve send_back publish slot schedule at resolve posted post_link batch_answer take_down move move_to swap
        video_render video_check add_word_rules limit_word_rule
        drop_word_rule folder_menu folder_threshold folder_pause remove_folder rename_folder file new_folder
        topic follow_topic retry_feeds take_archive
        watch watch_mine offer catch_up tune usual_threshold describe undescribe watching mute
    """,
    Permission(Role.OWNER): """
        /export forget erase_team member grant set_role drop_member self_approval post_here
        skip set reading clear rhythm threshold switch reset_taste build_voice examples forget_examples
        inbox paid_numbers use_hours model
        connections connection disconnect connection_set connection_clear
        name_set as_default sets in_default new_set account_set in_set language
    """,
    UNLISTED: """
        connect sign_in models model_price server server_keyless bluesky mastodon new_team drop_team reinstate_token
        add_account skip_field by_hand
    """,
}
LISTED = {name: permission for permission, names in _ROUTES.items() for name in names.split()}


def permission_for(route: str) -> Permission:
    return LISTED.get(route, UNLISTED)
