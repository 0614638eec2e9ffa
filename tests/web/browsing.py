"""A browser with no JavaScript: it follows links, fills in forms and presses buttons, and is held to CSRF."""

import json
from urllib.parse import urlencode, urljoin, urlsplit

from django.test import Client
from lxml import html

from tests.support.people import command, run_bot


class Browser:
    def __init__(self, user_id=None, **defaults):
        self.client = Client(enforce_csrf_checks=True, **defaults)
        self.url = "/app/"
        if user_id:
            self.open(urlsplit(command("login_link", user_id).strip()).path).press("Sign in")

    def open(self, url):
        return self._show(self.client.get(url, follow=True), url)

    def follow(self, label):
        return self.open(urljoin(self.url, self.find("//a", label).get("href")).partition("#")[0])

    def form(self, button, **typed):
        """The address and the fields that pressing this would send."""
        owner = button.get("form")
        form = self.page.get_element_by_id(owner) if owner else next(button.iterancestors("form"))
        fields = {}
        for name, value in form.form_values():
            # A browser drops a textarea's first line break, and sends the others as two characters.
            fields.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
        pressed = {button.get("name"): button.get("value", "")} if button.get("name") else {}
        return form.method, urljoin(self.url, form.get("action", "")), fields | pressed | typed

    def press(self, label, **typed):
        """Slow work is then done, and waited for."""
        method, url, fields = self.form(self.find("//button", label), **typed)
        if method == "GET":
            return self.open(f"{url.partition('?')[0]}?{urlencode(fields, doseq=True)}")
        referer = {"Referer": f"http://testserver{self.url}"}
        self._show(self.client.post(url, fields, follow=True, headers=referer), url)
        if "/jobs/" in self.url:
            run_bot()
            self.open(self.url)
        return self

    def autosave(self, *texts, **typed):
        """What the editor's script sends. With `is_heard=False` the answer is lost on the way."""
        is_heard = typed.pop("is_heard", True)
        _, url, fields = self.form(self.find("//button", "Save and preview"), text=list(texts), **typed)
        del fields["do"]
        response = self.client.post(url, fields, headers={"HX-Request": "true"})
        if is_heard and response.status_code == 200:
            saved = json.loads(response["Saved"])
            for name in ("base", "revision"):
                self.page.xpath(f"//input[@name='{name}']")[0].value = str(saved[name])
        return response

    @property
    def text(self):
        return " ".join(" ".join(self.page.xpath("//main//text()")).split())

    @property
    def fields(self):
        return [each.text_content().removeprefix("\n") for each in self.page.xpath("//textarea[@name='text']")]

    @property
    def buttons(self):
        return [_label(each) for each in self.page.xpath("//button")]

    def find(self, path, label):
        found = [each for each in self.page.xpath(path) if _label(each).startswith(label)]
        assert found, f"No {label!r} in: {self.text}"
        return found[0]

    def _show(self, response, url):
        for address, _ in response.redirect_chain:
            url = urljoin(url, address).partition("#")[0]
        self.response, self.status, self.url = response, response.status_code, url
        self.page = html.fromstring(response.content.decode())
        return self


def _label(element):
    return element.get("aria-label") or " ".join(element.text_content().split())
