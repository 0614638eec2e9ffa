import threading
from concurrent.futures import ThreadPoolExecutor

from tenants.clients.web.deadline import Deadline
from tenants.models import Tenant
from twitter.ranking.base import Candidate
from twitter.ranking.builtin.meanings import Meanings
from twitter.ranking.builtin.ranker import BuiltInRanker


def test_one_users_ranking_holds_no_lock_that_anothers_needs(settings, monkeypatch):
    """It lets go of its database connection there, and the others would keep theirs while they waited."""
    settings.RANKING_MODEL = "none"
    both = threading.Barrier(2)

    def meet(meanings, phrases):
        both.wait(timeout=10)
        return {}

    def rank(chat_id):
        ranker = BuiltInRanker(Tenant(chat_id=chat_id, interests="rockets"), [], Deadline(60))
        return list(ranker.rank([Candidate("1", "Rockets fly", "")]))

    monkeypatch.setattr(Meanings, "of_phrases", meet)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(rank, [1, 2])

    assert first == second and first[0]["1"].score
