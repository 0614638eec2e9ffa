"""Connecting an account for a user. The view holds no transaction, because saving asks the network first."""

from django import forms
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse
from django.views.decorators.debug import sensitive_post_parameters

from contentbot.admin.columns import page_url
from contentbot.admin.permissions import may, require
from publishing.accounts.connecting import MAX_VALUE, add_account
from publishing.networks import NETWORKS
from publishing.networks.base import Network
from tenants.clients.errors import ServiceError
from tenants.errors import InvalidInput
from tenants.models import Credential, Tenant


class ConnectForm(forms.Form):
    def __init__(self, network: Network, data: QueryDict | None) -> None:
        super().__init__(data, label_suffix="")
        for each in network.fields:
            field = forms.CharField(
                label=each.name, required=each.is_required, help_text=each.help, max_length=MAX_VALUE
            )
            if each.is_secret:
                field.widget = forms.PasswordInput({"autocomplete": "new-password"})
            field.widget.attrs["class"] = "vTextField"
            self.fields[each.name] = field


@sensitive_post_parameters()
def connect(request: HttpRequest, page: admin.ModelAdmin[Tenant], chat_id: str, network: str) -> HttpResponse:
    require(may(request, "change", Credential))
    if network not in NETWORKS or (tenant := page.get_object(request, chat_id)) is None:
        raise Http404
    form = ConnectForm(NETWORKS[network], request.POST or None)
    if form.is_valid():
        try:
            connection = add_account(tenant.chat_id, network, form.cleaned_data)
        except (InvalidInput, ServiceError) as error:
            form.add_error(None, str(error))
        else:
            page.log_change(request, tenant, f"Connected {connection}.")
            messages.success(request, f"Connected {connection}.")
            return HttpResponseRedirect(page_url(Tenant, tenant.pk))
    context = {
        "title": f"Connect an account for {tenant}",
        "form": form,
        "chat_id": tenant.pk,
        "chosen": network,
        "networks": {key: each.name for key, each in NETWORKS.items()},
    }
    return TemplateResponse(request, "admin/contentbot/connect.html", page.admin_site.each_context(request) | context)
