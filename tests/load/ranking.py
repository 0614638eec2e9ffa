"""How well the built-in ranking picks, on labels that people gave. docs/ranking.md has the method."""

import json
import os
import random
import sys
import time
from pathlib import Path
from statistics import mean

from django.conf import settings
from django.test import override_settings

from contentbot.ops.schema import create_tables
from tenants.clients.web.deadline import Deadline
from tenants.models import Tenant
from tests.load.reporting import progress, report
from tests.real.programs import installed
from tests.support.specs import SHARED
from twitter.ranking import taste
from twitter.ranking.base import Candidate
from twitter.ranking.evaluation import auc
from twitter.ranking.scoring import built_in

FOLDER = Path(os.environ.get("CONTENTBOT_LABELS") or SHARED / "samples/ranking")
BEST = 20
RATINGS = (20, 100)
SEEDS = 10
WORDS_ALONE = {"RANKING_MODEL": "none", "RANKING_MULTILINGUAL_MODEL": "none"}


def measure_ranking(*, sqlite):
    """Any topics-LANGUAGE.jsonl and one-reader-LANGUAGE.jsonl in the folder is measured."""
    if not FOLDER.is_dir():
        sys.exit("Set CONTENTBOT_LABELS to the folder of labelled data. docs/ranking.md says where it comes from.")
    if not (models := installed("ranking")):
        sys.exit("Run `tests/real/install ranking` first.")
    settings.RANKING_MODEL, settings.RANKING_MULTILINGUAL_MODEL = str(models / "english"), str(models / "multilingual")
    create_tables()
    report("", "No ranking   Words alone   Built in")
    for path in sorted(FOLDER.glob("topics-*.jsonl")):
        _compare(f"Topics, {_language(path)}: share of the best {BEST} on topic", _topics, path)
    for path in sorted(FOLDER.glob("one-reader-*.jsonl")):
        for count in RATINGS:
            _compare(f"One reader, {_language(path)}: AUC after {count} ratings", _one_reader, path, count)


def _compare(title, measure, path, *options):
    progress(title)
    rows = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    with override_settings(**WORDS_ALONE):
        chance, words = measure(rows, _language(path), *options)
    started = time.process_time()
    _, ranked = measure(rows, _language(path), *options)
    report(title, f"{chance:<12.3f} {words:<13.3f} {ranked:.3f}   ({time.process_time() - started:.0f} s of CPU)")


def _topics(rows, language):
    names = json.loads((FOLDER / "interests.json").read_text("utf-8"))
    topics = list(names)
    pairs = [(topic, topics[(at + step) % len(topics)]) for at, topic in enumerate(topics) for step in (1, 5)]
    chances, shares = [], []
    for pair in pairs:
        on_topic = [not set(pair).isdisjoint(row["topics"]) for row in rows]
        relevance = _relevance(_user(language, ", ".join(names[topic][language] for topic in pair)), rows)
        best = sorted(range(len(rows)), key=lambda at: -relevance[at])[:BEST]
        chances.append(mean(on_topic))
        shares.append(mean(on_topic[at] for at in best))
    return mean(chances), mean(shares)


def _one_reader(rows, language, count):
    figures = []
    for seed in range(SEEDS):
        shuffled = random.Random(seed).sample(rows, len(rows))
        user, rest = _user(language), shuffled[count:]
        for number, row in enumerate(shuffled[:count]):
            taste.record_feedback(user.chat_id, article=str(number), author="", text=row["text"], liked=row["liked"])
        figures.append(auc(_relevance(user, rest), [row["liked"] for row in rest]))
    return 0.5, mean(figures)


def _user(language, interests=""):
    return Tenant.objects.create(chat_id=Tenant.objects.count() + 1, language=language, interests=interests)


def _relevance(user, rows):
    ranker = built_in(user, Deadline(3600))
    if ranker.trouble:
        sys.exit(ranker.trouble)
    candidates = [Candidate(str(at), row["text"], "", is_public=True) for at, row in enumerate(rows)]
    return [rank.relevance for batch in ranker.rank(candidates) for rank in batch.values()]


def _language(path):
    return path.stem.rpartition("-")[2]
