"""What our admin classes share."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from mastery_app import host
from mastery_app.models import Course
from mastery_app.storage import locks

# Only the type checker's versions of these take parameters.
if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
    ModelForm = forms.ModelForm[Any]
    TabularInline = admin.TabularInline[Any, Any]
    InlineFormSet = forms.BaseInlineFormSet[Any, Any, Any]
else:
    ModelAdmin, ModelForm = admin.ModelAdmin, forms.ModelForm
    TabularInline, InlineFormSet = admin.TabularInline, forms.BaseInlineFormSet


def may_see_names(user: Any, course: Course) -> bool:
    return user.has_perm("mastery_app.view_learner") or host.teaches(user, course)


class ListedRowForm(ModelForm):
    def validate_constraints(self) -> None:
        """Django 6 would refuse a value that another row is giving up. The formset sees all the rows."""


class ListFormSet(InlineFormSet):
    """Rows that each name something once, such as a course's instructors. Nothing may point at such a row.

    Django saves one row at a time, so a value that moves to another row would be stored twice for a moment.
    """

    model: Any
    instance: Any
    listed: str  # the foreign key that no two rows share

    def check_list(self, ids: list[Any]) -> None:
        """Raise a ValidationError to refuse what the rows would name after saving."""

    def clean(self) -> None:
        super().clean()
        if any(self.errors) or not self.has_changed() or not self.instance.pk:
            return
        # The admin validates and saves in one transaction, so this lock holds until the rows are written.
        locks.lock_course(getattr(self.instance, "course", self.instance))
        # From the database, since it may have rows that this page never showed.
        rows = self.model.objects.filter(**{self.fk.name: self.instance})
        ids = list(rows.exclude(pk__in=self._vacated()).values_list(self.listed, flat=True))
        for form in filter(self._names_another, self.forms):
            if (chosen := form.cleaned_data[self.listed]).pk in ids:
                form.add_error(self.listed, _("This is in the list already. Open the page again to see it."))
            ids.append(chosen.pk)
        self.check_list(ids)

    def save(self, commit: bool = True) -> Any:
        if commit:  # a changed row is then written anew, under its old id
            self.model.objects.filter(pk__in=self._vacated()).delete()
        return super().save(commit)

    def _is_deleted(self, form: Any) -> bool:
        return self.can_delete and bool(form.cleaned_data.get("DELETE"))

    def _names_another(self, form: Any) -> bool:
        return form.has_changed() and self.listed in form.changed_data and not self._is_deleted(form)

    def _vacated(self) -> list[int]:
        forms = (form for form in self.initial_forms if self._is_deleted(form) or self._names_another(form))
        return [form.instance.pk for form in forms if form.instance.pk]


class ListInline(TabularInline):
    """Give it a subclass of `ListFormSet`."""

    form = ListedRowForm
    ordering = ["pk"]
    extra = 1


class MasteryAdmin(ModelAdmin):
    """Use it for every model of ours, so that none can block the deletion of a user."""

    may_delete = True

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Before it deletes a user or a course, the admin asks about every row that would go with it.
        view = getattr(getattr(request.resolver_match, "func", None), "model_admin", self)
        if obj is not None and view is not self:
            return True
        return self.may_delete and super().has_delete_permission(request, obj)

    def page(self, request: HttpRequest, name: str, title: Any, **context: Any) -> TemplateResponse:
        """One of our own, from the folder of this model's admin templates."""
        request.current_app, opts = self.admin_site.name, self.opts
        context = self.admin_site.each_context(request) | {"title": title, "opts": opts} | context
        return TemplateResponse(request, f"admin/{opts.app_label}/{opts.model_name}/{name}.html", context)


class ReadOnlyAdmin(MasteryAdmin):
    may_delete = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
