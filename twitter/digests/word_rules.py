"""Muted and followed words. A followed word wins over a muted one, and over any threshold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from tenants.errors import InvalidInput
from tenants.models import Notice
from tenants.parsing.validation import within
from twitter.digests.phrases import fold, pattern_of, words_of
from twitter.digests.waiting import RECENT, recall, withdraw_unwanted
from twitter.models import Folder, Item, WordRule

Kind = WordRule.Kind
Status = Item.Status

MAX_RULES = 200
_SEPARATOR = re.compile(r"[\n，、،]|,(?!\d)|(?<!\d),")
_QUOTES = '"“”„«»「」 '
_LINK = re.compile(r"https?://[!-~]+")


def rules_of(chat_id: int) -> QuerySet[WordRule]:
    return WordRule.objects.for_chat(chat_id).select_related("folder").order_by("-pk")


@transaction.atomic
def add_rules(chat_id: int, kind: str, text: str, *, folder: Folder | None = None) -> list[WordRule]:
    """One for each phrase between commas or on a line of its own. Each replaces any rule for that phrase and place."""
    typed = (" ".join(each.split()).strip(_QUOTES) for each in _SEPARATOR.split(text))
    phrases = {words_of(each): within(each, WordRule.MAX_PHRASE) for each in typed if words_of(each)}
    if not phrases:
        raise InvalidInput("Give a word or a phrase. Put commas between several.")
    others = _make_way(chat_id, list(phrases), folder)
    if others + len(phrases) > MAX_RULES:
        raise InvalidInput(f"That would be {others + len(phrases)} muted and followed words; the limit is {MAX_RULES}.")
    new = (WordRule(kind=Kind(kind), phrase=phrase, folder=folder) for phrase in phrases.values())
    rules = WordRule.objects.for_chat(chat_id).bulk_create(new)
    reconsider(chat_id)
    return rules


@transaction.atomic
def limit_rule(rule: WordRule, folder: Folder | None) -> None:
    """To the sources in one folder or, with none, to all of them."""
    if rule.folder != folder:
        _make_way(rule.chat_id, [words_of(rule.phrase)], folder)
        rule.folder = folder
        rule.save(update_fields=["folder"])
        reconsider(rule.chat_id)


@transaction.atomic
def remove_rule(rule: WordRule) -> None:
    rule.delete()
    reconsider(rule.chat_id)


def reconsider(chat_id: int) -> None:
    """Hold whatever the user has not seen yet to the rules as they are now."""
    items = Item.objects.for_chat(chat_id).filter(source__is_paused=False, source__is_mine=False)
    rules = _to_apply(chat_id)
    unsent = items.filter(digest__notice__status=Notice.Status.PENDING).select_related("source")
    recall(chat_id, items.filter(pk__in=[item.pk for item in unsent if _is_mute(_deciding(rules, item))]))
    left_out = Q(status__in=[Status.LOW, Status.FILTERED], fetched_at__gte=timezone.now() - RECENT, is_purged=False)
    unseen = items.filter(Q(status__in=[Status.PENDING, Status.PICKED]) | left_out)
    _apply(chat_id, rules, unseen.select_related("source").defer("page_text").iterator(500))
    withdraw_unwanted(chat_id)


def sift(chat_id: int, items: Sequence[Item]) -> list[Item]:
    """Set aside those with a muted word, mark those with a followed one, and return all but the first."""
    if items and ((rules := _to_apply(chat_id)) or any(item.phrase for item in items)):
        _apply(chat_id, rules, items)
    return [item for item in items if item.status != Status.FILTERED]


def sift_picked(chat_id: int) -> bool:
    """The same, for all that waits for a digest. Says whether the user has any rules."""
    if rules := _to_apply(chat_id):
        picked = Item.objects.for_chat(chat_id).filter(status=Status.PICKED)
        _apply(chat_id, rules, picked.select_related("source").defer("page_text"))
    return bool(rules)


def _to_apply(chat_id: int) -> list[WordRule]:
    return sorted(WordRule.objects.for_chat(chat_id), key=lambda rule: -rule.pk)


def _apply(chat_id: int, rules: list[WordRule], items: Iterable[Item]) -> None:
    changes = defaultdict(list)
    for item in items:
        if item.announced_at:
            continue
        rule = _deciding(rules, item)
        status, phrase = _status_under(rule, item), rule.phrase if rule else ""
        if (status, phrase) != (item.status, item.phrase):
            changes[item.status, status, phrase].append(item.pk)
            item.status, item.phrase = status, phrase
    for (before, status, phrase), ids in changes.items():
        no_draft = {"wants_draft": False} if status == Status.FILTERED else {}
        rows = Item.objects.for_chat(chat_id).filter(pk__in=ids, status=before)
        rows.update(status=status, phrase=phrase, **no_draft)


def _status_under(rule: WordRule | None, item: Item) -> str:
    if _is_mute(rule):
        return Status.FILTERED
    if item.status == Status.FILTERED:
        return Status.PICKED if item.score else Status.PENDING
    return Status.PICKED if rule and item.status == Status.LOW else item.status


def _deciding(rules: list[WordRule], item: Item) -> WordRule | None:
    if not (applying := [rule for rule in rules if rule.folder_id in (None, item.source.folder_id)]):
        return None
    extras = item.whole_extras
    beside = [*extras.pop("pictures", ()), *extras.values()]
    pieces = [item.title, item.body, *(each for each in beside if each != Item.NO_DESCRIPTION)]
    text = fold(_LINK.sub(" | ", " | ".join(pieces)))
    matching = (
        rule
        for rule in applying
        if pattern_of(rule.phrase).search(text) or (item.is_post and fold(rule.phrase) == fold(item.byline))
    )
    return min(matching, key=_is_mute, default=None)


def _is_mute(rule: WordRule | None) -> bool:
    return rule is not None and rule.kind == Kind.MUTE


def _make_way(chat_id: int, phrases: list[tuple[str, ...]], folder: Folder | None) -> int:
    """Delete the rules for these phrases in this place, and count those that are left."""
    rules = list(rules_of(chat_id))
    same = [rule.pk for rule in rules if rule.folder == folder and words_of(rule.phrase) in phrases]
    WordRule.objects.for_chat(chat_id).filter(pk__in=same).delete()
    return len(rules) - len(same)
