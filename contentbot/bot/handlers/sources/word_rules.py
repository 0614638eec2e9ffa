"""/mute and /follow."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from tenants.models import Role
from twitter.digests import word_rules
from twitter.digests.word_rules import rules_of
from twitter.models import Folder, WordRule


@routes.command("mute")
def mute_words(chat: Chat, text: str) -> None:
    _add_or_list(chat, text, WordRule.Kind.MUTE)


@routes.command("follow")
def follow_words(chat: Chat, text: str) -> None:
    _add_or_list(chat, text, WordRule.Kind.FOLLOW)


def _add_or_list(chat: Chat, text: str, kind: str) -> None:
    if text:
        chat.actor.require(Role.APPROVER)
        take_word_rules(chat, text, kind=kind)
    else:
        chat.say("word_rules", kind=kind)


@routes.button("add_word_rules")
def ask_for_words(chat: Chat, kind: WordRule.Kind) -> None:
    chat.expect(take_word_rules, kind=kind)
    chat.say("ask_word_rules", kind=kind)


@routes.answer("take_word_rules")
def take_word_rules(chat: Chat, text: str, *, kind: str) -> None:
    first, *more = word_rules.add_rules(chat.id, kind, text)
    if more:
        chat.say("word_rules", kind=kind)
    else:
        chat.say("word_rule", rule_id=first.pk)


@routes.button("word_rules")
def turn_page(chat: Chat, kind: WordRule.Kind, page: int) -> None:
    chat.show("word_rules", kind=kind, page=page)


@routes.button("word_rule")
def open_rule(chat: Chat, rule_id: int, folders_page: int) -> None:
    chat.show("word_rule", rule_id=rules_of(chat.id).get(pk=rule_id).pk, folders_page=folders_page)


@routes.button("limit_word_rule")
def limit_rule(chat: Chat, rule_id: int, folder_id: int) -> None:
    rule = rules_of(chat.id).get(pk=rule_id)
    word_rules.limit_rule(rule, Folder.objects.for_chat(chat.id).get(pk=folder_id) if folder_id else None)
    chat.show("word_rule", rule_id=rule_id)


@routes.button("drop_word_rule")
def drop_rule(chat: Chat, rule_id: int) -> None:
    rule = rules_of(chat.id).get(pk=rule_id)
    word_rules.remove_rule(rule)
    chat.show("word_rules", kind=rule.kind, removed=rule.phrase)
