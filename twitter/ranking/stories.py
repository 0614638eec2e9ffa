"""Finding the items of a digest that tell one story, where no language model has said."""

from collections.abc import Sequence

from tenants.context import Context
from twitter.models import Item

# Every pair is compared, so only the best take part.
MAX_COMPARED = 500


def name_stories(context: Context, best_first: Sequence[Item]) -> None:
    """Give near-duplicates one `story`, on these objects only."""
    unnamed = {item.pk: item for item in best_first[:MAX_COMPARED] if item.ranked_on and not item.story}
    if len({item.source_id for item in unnamed.values()}) < 2:
        return
    from twitter.ranking.builtin.finding import retold

    whole = Item.objects.for_chat(context.chat_id).select_related("source").in_bulk(unnamed)
    with context.deadline.narrowed(context.deadline.remaining / 2):
        echoes = retold(context.tenant, [whole[pk] for pk in unnamed if pk in whole], context.deadline)
    for echo, lead in echoes.items():
        unnamed[echo.pk].story = unnamed[lead.pk].story = f"item {lead.pk}"
