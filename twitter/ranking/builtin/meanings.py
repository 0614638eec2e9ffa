"""Texts with their vectors. Each is worked out once: for everyone if the text is public, or else for its one user."""

import hashlib
from collections.abc import Iterable, Mapping

from tenants.clients.web.deadline import Deadline
from tenants.clients.web.http import waiting
from twitter.models import Embedding, Item, PublicEmbedding
from twitter.ranking.base import with_extras
from twitter.ranking.builtin import fetching
from twitter.ranking.builtin.encoder import Encoder, unpacked
from twitter.ranking.builtin.words import Floats, Text, gist_of

# The longest that anyone's work waits for a model that is being fetched.
PATIENCE_SECONDS = 60
_KEYS_IN_A_QUERY = 500


class Meanings:
    """Use it outside a transaction. With no model, texts come without vectors, and `trouble` may say why."""

    def __init__(self, chat_id: int, language: str, deadline: Deadline) -> None:
        self._chat_id, self._deadline = chat_id, deadline
        self._encoder: Encoder | None = None
        self.trouble = ""
        if name := fetching.model_for(language):
            try:
                self._encoder = fetching.load(name, seconds=min(PATIENCE_SECONDS, deadline.remaining / 2))
            except fetching.NoModel as error:
                self.trouble = str(error)
        self.model = self._encoder.name if self._encoder else ""
        self.subjects = self._encoder.subjects if self._encoder else None

    def of_items(self, items: Iterable[Item]) -> list[Text]:
        return self.of_texts((with_extras(item.whole_text, item.whole_extras), item.is_public) for item in items)

    def of_texts(self, texts: Iterable[tuple[str, bool]]) -> list[Text]:
        """Each comes with whether it is public. Those that time runs out on are left without a vector."""
        gists = [(gist_of(text), is_public) for text, is_public in texts]
        vectors = self._vectors(dict(gists), may_be_unreadable=True)
        return [Text(gist, vectors.get(gist)) for gist, _ in gists]

    def of_phrases(self, phrases: Iterable[str]) -> dict[str, Floats]:
        """For the user's own words, which are too few to tell their language by."""
        return self._vectors(dict.fromkeys(phrases, False), may_be_unreadable=False)

    def _vectors(self, is_public: Mapping[str, bool], *, may_be_unreadable: bool) -> dict[str, Floats]:
        if not (encoder := self._encoder):
            return {}
        keys = {text: _key(f"{encoder.name} {may_be_unreadable} {text}") for text in is_public}
        own = Embedding.objects.for_chat(self._chat_id)
        known: dict[str, bytes] = {}
        for rows, is_shared in ((PublicEmbedding.objects.all(), True), (own, False)):
            wanted = [key for text, key in keys.items() if is_public[text] == is_shared]
            for start in range(0, len(wanted), _KEYS_IN_A_QUERY):
                found = rows.filter(key__in=wanted[start : start + _KEYS_IN_A_QUERY]).values_list("key", "vector")
                known |= {key: bytes(vector) for key, vector in found}
        if new := [text for text, key in keys.items() if key not in known]:
            public, private = [], []
            # Other users' posts must not wait for this thread's database connection.
            with waiting():
                for text in new:
                    if may_be_unreadable and not self._deadline.remaining:
                        break
                    key = keys[text]
                    known[key] = encoder.encode(text) if not may_be_unreadable or encoder.can_read(text) else b""
                    if is_public[text]:
                        public.append(PublicEmbedding(key=key, vector=known[key]))
                    else:
                        private.append(Embedding(chat_id=self._chat_id, key=key, vector=known[key]))
            PublicEmbedding.objects.bulk_create(sorted(public, key=lambda row: row.key), ignore_conflicts=True)
            own.bulk_create(private, ignore_conflicts=True)
        return {text: unpacked(known[key]) for text, key in keys.items() if known.get(key)}


def _key(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()
