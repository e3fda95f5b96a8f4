"""A form in which a user is typed by username, which needs no permission to list the site's users."""

from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.core.exceptions import MultipleObjectsReturned, ValidationError
from django.utils.translation import gettext_lazy as _

from mastery_app.admin.base import ModelForm
from mastery_app.admin.lists import USERNAME


class UsernameField(forms.ModelChoiceField):  # type: ignore[type-arg]
    widget = forms.TextInput
    default_error_messages = {"invalid_choice": _("No single user is called “%(value)s”.")}

    def __init__(self, **kwargs: Any) -> None:
        users = get_user_model()._default_manager.all()
        super().__init__(users, to_field_name=USERNAME, label=_("Username"), **kwargs)

    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value and value.strip())
        except MultipleObjectsReturned:
            raise ValidationError(self.error_messages["invalid_choice"], params={"value": value}) from None


class UsernameForm(ModelForm):
    """For a model whose `user` is a `UsernameField`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.user_id is not None:
            self.initial["user"] = self.instance.user.get_username()
