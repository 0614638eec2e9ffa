"""The admin as a member of staff meets it: over HTTP."""

from html.parser import HTMLParser

from django.test import Client

from contentbot.admin.columns import list_url, page_url
from contentbot.admin.site import site

MARKUP = "<script>alert(1)</script>"
PRIVATE = "never-to-be-shown"


def every_page():
    """The address of each list, and of the newest row in it."""
    for model in site._registry:
        yield list_url(model)
        if row := model._default_manager.order_by("pk").last():
            yield page_url(model, row.pk)


class _Inputs(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values = {}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag != "input" or "name" not in attrs or attrs["type"] == "submit":
            return
        if attrs["type"] != "checkbox" or "checked" in attrs:
            self.values[attrs["name"]] = attrs.get("value", "on" if attrs["type"] == "checkbox" else "")


def inputs_of(html):
    return _Inputs(html).values


class Operator(Client):
    def __init__(self, user):
        super().__init__()
        self.force_login(user)

    def read(self, url):
        response = self.get(url)
        assert response.status_code == 200, url
        return response.text

    def page(self, row):
        return self.read(page_url(type(row), row.pk))

    def listed(self, model, **filters):
        return list(self.get(list_url(model, **filters)).context["cl"].result_list)

    def open_form(self, row):
        """Returns a function that saves the form as it was when opened, with any changes."""
        shown = inputs_of(self.page(row))
        return lambda **changes: self.post(page_url(type(row), row.pk), shown | changes)

    def act(self, action, *rows):
        """Returns what the admin said about it."""
        selection = {"action": action, "index": 0, "_selected_action": [row.pk for row in rows]}
        response = self.post(list_url(type(rows[0])), selection, follow=True)
        return " ".join(map(str, response.context["messages"]))
