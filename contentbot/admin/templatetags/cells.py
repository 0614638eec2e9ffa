from collections.abc import Iterable

from django import template
from django.contrib.admin.views.main import ChangeList

from contentbot.admin import columns, words
from tenants.billing.money import dollars

register = template.Library()

for _cell in (columns.badge, columns.excerpt, columns.link, columns.moment, columns.outside_link, dollars):
    register.filter(_cell)
register.filter(words.plain)
register.filter("owner", columns.user)


@register.filter
def page_numbers(changelist: ChangeList) -> Iterable[int | str]:
    return changelist.paginator.get_elided_page_range(changelist.page_num, on_ends=1)
