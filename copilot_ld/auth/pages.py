"""The pages where people manage their own keys and password."""

from typing import cast

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from copilot_ld.auth.keys import create_key
from copilot_ld.models.keys import ApiKey


class KeyForm(forms.Form):
    name = forms.CharField(label="What is it for?", max_length=100, required=False)


@never_cache
def api_keys(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = KeyForm(request.POST if request.method == "POST" else None)
    secret = ""
    if form.is_valid():
        # Shown in this response and not after a redirect, so that it is stored nowhere.
        secret = create_key(user, form.cleaned_data["name"])
        form = KeyForm()
    context = {"form": form, "secret": secret, "keys": ApiKey.objects.filter(user=user)}
    return render(request, "account/keys.html", context)


@require_POST
def revoke_key(request: HttpRequest, key_id: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, pk=key_id, user=request.user)
    key.delete()
    messages.success(request, f"The key {key} no longer works.")
    return redirect("api-keys")


class ChangePassword(SuccessMessageMixin, PasswordChangeView):  # type: ignore[type-arg]
    template_name = "site/password.html"
    success_url = reverse_lazy("chat")
    success_message = "Your password has been changed."
