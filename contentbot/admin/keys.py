"""Keys go in and never come out. These views hold no transaction, because saving asks each service first."""

from django import forms
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse
from django.views.decorators.debug import sensitive_post_parameters

from contentbot.admin.columns import page_url
from contentbot.admin.permissions import may, require
from publishing.accounts.connecting import connect
from tenants.clients.errors import ServiceError
from tenants.context import KEY_NAMES, MODEL_FIELDS, MODEL_NAME, MODEL_PRICE, MODEL_URL
from tenants.errors import InvalidInput
from tenants.llm.model_choice import price_question
from tenants.models import Credential, Tenant
from tenants.users import find_user, parse_chat_id, require_person

_NOT_SECRET = {
    MODEL_URL: "An OpenAI-compatible server to use in place of Gemini, such as https://api.openai.com/v1.",
    MODEL_NAME: "The model’s name there. A new address needs its name again, and its key if it has one.",
    MODEL_PRICE: "Only if it is not known: dollars for a million tokens in and out, such as 0.15/0.60, or 0.",
}


class KeysForm(forms.Form):
    _needs_a_key = True

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data, label_suffix="")
        for name in KEY_NAMES + MODEL_FIELDS:
            self.fields[name] = field = forms.CharField(label=name, required=False, help_text=_NOT_SECRET.get(name, ""))
            if name not in _NOT_SECRET:
                field.widget = forms.PasswordInput({"autocomplete": "new-password"})
            field.widget.attrs["class"] = "vTextField"

    def save(self, chat_id: int) -> list[str]:
        """The names of the keys saved. After a failure there are none, and the form has an error."""
        keys = {name: self.cleaned_data[name] for name in KEY_NAMES + MODEL_FIELDS if self.cleaned_data[name]}
        try:
            if not keys and self._needs_a_key:
                raise InvalidInput("Give at least one key.")
            connect(chat_id, keys)
        except (InvalidInput, ServiceError) as error:
            self.add_error(None, str(error))
            return []
        return list(keys)


class NewUserForm(KeysForm):
    _needs_a_key = False

    chat_id = forms.CharField(help_text="Of their private chat with the bot.")

    def clean_chat_id(self) -> int:
        try:
            chat_id = parse_chat_id(self.cleaned_data["chat_id"])
            require_person(chat_id)
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None
        if Tenant.objects.filter(pk=chat_id).exists():
            raise forms.ValidationError("That user is already here. Set their keys on their own page.")
        return chat_id


@sensitive_post_parameters()
def add_user(request: HttpRequest, page: admin.ModelAdmin[Tenant]) -> HttpResponse:
    require(page.has_add_permission(request))
    form = NewUserForm(request.POST or None)
    names = form.save(form.cleaned_data["chat_id"]) if form.is_valid() else []
    if form.is_valid():
        tenant = find_user(form.cleaned_data["chat_id"])
        page.log_addition(request, tenant, "Added")
        return _saved(request, page, tenant, names)
    return _show(request, page, form, title="Add user")


@sensitive_post_parameters()
def replace_keys(request: HttpRequest, page: admin.ModelAdmin[Tenant], chat_id: str) -> HttpResponse:
    require(may(request, "change", Credential))
    if (tenant := page.get_object(request, chat_id)) is None:
        raise Http404
    form = KeysForm(request.POST or None)
    if form.is_valid() and (names := form.save(tenant.chat_id)):
        return _saved(request, page, tenant, names)
    return _show(request, page, form, title=f"Set keys for {tenant}")


def _saved(request: HttpRequest, page: admin.ModelAdmin[Tenant], tenant: Tenant, names: list[str]) -> HttpResponse:
    message = f"Checked and saved {', '.join(names)}." if names else "Added with no keys."
    page.log_change(request, tenant, message)
    messages.success(request, message)
    if set(names) & set(MODEL_FIELDS) and (question := price_question(tenant.chat_id)):
        messages.warning(request, f"{question} Set {MODEL_PRICE} with their keys, or let them answer in the bot.")
    return HttpResponseRedirect(page_url(Tenant, tenant.pk))


def _show(request: HttpRequest, page: admin.ModelAdmin[Tenant], form: KeysForm, *, title: str) -> HttpResponse:
    context = page.admin_site.each_context(request) | {"title": title, "form": form}
    return TemplateResponse(request, "admin/contentbot/keys.html", context)
