"""Slowing down password guessing, across every web process."""

from typing import Any

from django.contrib.admin.forms import AdminAuthenticationForm
from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac

from tenants.runtime import throttles

THROTTLED = "throttled"
WINDOW_MINUTES = 15
MAX_FROM_ADDRESS = 10
# Higher, so that one address cannot lock the operator out.
MAX_FOR_NAME = 50


class ThrottledLoginForm(AdminAuthenticationForm):
    def clean(self) -> dict[str, Any]:
        limits = self._limits()
        if any(throttles.counted(key) >= limit for key, limit in limits.items()):
            raise ValidationError(f"Too many failed logins. Try again in {WINDOW_MINUTES} minutes.", code=THROTTLED)
        try:
            return super().clean()
        except ValidationError:
            for key in limits:
                throttles.count(key, seconds=WINDOW_MINUTES * 60)
            raise

    def _limits(self) -> dict[str, int]:
        address = self.request.META.get("REMOTE_ADDR", "") if self.request else ""
        # Hashed, because people type their password into this field.
        name = salted_hmac("login", self.cleaned_data.get("username", "")).hexdigest()
        return {f"login-from:{address}": MAX_FROM_ADDRESS, f"login-as:{name}": MAX_FOR_NAME}
