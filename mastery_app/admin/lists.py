"""Columns and filters that several lists share."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.auth import get_user_model
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest
from django.utils.html import format_html_join

from mastery_app import inputs
from mastery_app.presenters.addresses import url_or_blank

USERNAME = get_user_model().USERNAME_FIELD


def count_of(rows: QuerySet[Any], field: str) -> Coalesce:
    """Counted only for the rows on the page, which a join and a GROUP BY would not be."""
    own = rows.filter(**{field: OuterRef("pk")}).values(field).annotate(count=Count("*"))
    return Coalesce(Subquery(own.values("count")), 0)


def links(pairs: Iterable[tuple[str, Any]]) -> str:
    return format_html_join(" · ", '<a href="{}">{}</a>', pairs)


def report_link(name: str, label: str, **keys: str) -> list[tuple[str, str]]:
    return [(url, label)] if (url := url_or_blank(name, **keys)) else []


class IdFilter(admin.SimpleListFilter):
    """For things too many to offer, such as learners: a link sets it, and it shows only then."""

    model: Any

    def narrow(self, rows: QuerySet[Any], pk: int) -> QuerySet[Any]:
        return rows.filter(**{str(self.parameter_name): pk})

    def choices_in(self, pk: int | None) -> QuerySet[Any]:
        return self.model.objects.filter(pk__in=[pk] if pk else [])

    def _pk(self) -> int | None:
        return inputs.as_id(self.value() or "")

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(row.pk), str(row)) for row in self.choices_in(self._pk())]

    def has_output(self) -> bool:
        return self.value() is not None or super().has_output()

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() is None:
            return queryset
        if (pk := self._pk()) is None:
            raise IncorrectLookupParameters
        return self.narrow(queryset, pk)
