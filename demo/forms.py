from datetime import datetime
from typing import Any

from django import forms
from django.core import signing
from django.utils import timezone

from demo.models import Question


class AnswerForm(forms.Form):
    given = forms.ChoiceField(widget=forms.RadioSelect)
    shown_at = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, question: Question, data: Any = None) -> None:
        # Signed, so that the response time is honest, and only a question that was shown can be answered.
        self.signer = signing.Signer(salt=f"question {question.pk}")
        super().__init__(data, initial={"shown_at": self.signer.sign(timezone.now().isoformat())})
        self.question = question
        self.fields["given"].choices = [(choice, choice) for choice in question.choices]  # type: ignore[attr-defined]

    def clean_shown_at(self) -> datetime:
        try:
            return datetime.fromisoformat(self.signer.unsign(self.cleaned_data["shown_at"]))
        except signing.BadSignature as error:
            raise forms.ValidationError(str(error)) from error
