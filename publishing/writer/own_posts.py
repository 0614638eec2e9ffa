"""What the user has really posted, and which of it they wrote themselves."""

from collections.abc import Iterable

from publishing.models import Draft
from publishing.networks.x.text import fingerprint
from publishing.results.published import published_posts
from twitter.models import Item

_LOOKED_AT = 50
_MODELS_DRAFTS_COMPARED = 500


def published(chat_id: int) -> list[Draft]:
    """List the latest drafts that went out, newest first."""
    return list(published_posts(chat_id)[:_LOOKED_AT])


def written_by_hand(drafts: Iterable[Draft]) -> list[str]:
    """Return the first part of each that the user wrote or edited."""
    firsts = ((draft, draft.parts.all()[0].text) for draft in drafts if draft.origin != Draft.Origin.VIDEO)
    return [text for draft, text in firsts if fingerprint(text) not in fingerprint(draft.model_text)]


def from_own_accounts(chat_id: int) -> list[str]:
    """Return the latest posts of the watched accounts that are marked as the user's."""
    own = Item.objects.for_chat(chat_id).filter(status=Item.Status.OWN).exclude(text="")
    posts = own.filter(source__is_person=True)
    return without_the_models(chat_id, posts.order_by("-posted_at").values_list("text", flat=True)[:_LOOKED_AT])


def without_the_models(chat_id: int, posts: Iterable[str]) -> list[str]:
    """Leave out posts that are the model's unedited words, however they were posted: it would imitate itself."""
    if not (posts := list(posts)):
        return []
    written = Draft.objects.for_chat(chat_id).exclude(model_text="").order_by("-pk")
    texts = written.values_list("model_text", flat=True)[:_MODELS_DRAFTS_COMPARED]
    models_words = "\n".join(map(fingerprint, texts))
    return [post for post in posts if fingerprint(post) not in models_words]
