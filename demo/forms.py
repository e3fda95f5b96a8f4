from datetime import datetime
from typing import Any

from django import forms
from django.core import signing
from django.utils import timezone

from demo.models import Question


class AnswerForm(forms.Form):
    given = forms.ChoiceField(widget=forms.RadioSelect)
    shown_at = forms.CharField(widget=forms.HiddenInput)  # signed, so that the response time is honest

    def __init__(self, question: Question, data: Any = None) -> None:
        super().__init__(data, initial={"shown_at": signing.dumps(timezone.now().isoformat())})
        self.question = question
        self.fields["given"].choices = [(choice, choice) for choice in question.choices]  # type: ignore[attr-defined]

    def clean_shown_at(self) -> datetime:
        try:
            return datetime.fromisoformat(signing.loads(self.cleaned_data["shown_at"]))
        except signing.BadSignature as error:
            raise forms.ValidationError(str(error)) from error
