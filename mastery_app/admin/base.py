"""What our admin classes share."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

# Only the type checker's versions of these take parameters.
if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
    ModelForm = forms.ModelForm[Any]
    TabularInline = admin.TabularInline[Any, Any]
    InlineFormSet = forms.BaseInlineFormSet[Any, Any, Any]
else:
    ModelAdmin, ModelForm = admin.ModelAdmin, forms.ModelForm
    TabularInline, InlineFormSet = admin.TabularInline, forms.BaseInlineFormSet


class MasteryAdmin(ModelAdmin):
    """Use it for every model of ours, so that none can block the deletion of a user."""

    may_delete = True

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Before it deletes a user or a course, the admin asks about every row that would go with it.
        view = getattr(getattr(request.resolver_match, "func", None), "model_admin", self)
        if obj is not None and view is not self:
            return True
        return self.may_delete and super().has_delete_permission(request, obj)


class ReadOnlyAdmin(MasteryAdmin):
    may_delete = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
