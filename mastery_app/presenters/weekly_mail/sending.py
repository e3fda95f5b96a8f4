"""Send the weekly e-mails that are due, once a course's report is published."""

import logging
from datetime import date, datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from mastery_app import host
from mastery_app.catalog import subscriptions
from mastery_app.models import MailedAsStuck, Report, Subscription
from mastery_app.nightly import reports
from mastery_app.nightly.steps import Step
from mastery_app.presenters.weekly_mail.news import News
from mastery_app.progress import refolding
from mastery_app.storage import bulk, locks

logger = logging.getLogger(__name__)

WEEK = timedelta(days=7)


class WeeklyMailStep(Step):
    """It computes nothing."""

    name = "weekly_mail"

    def inputs(self) -> None:
        return None

    def parts(self) -> list[Any]:
        return []

    def on_publish(self, report: Report) -> None:
        if not report.outdated:
            transaction.on_commit(lambda: send_due(report), robust=True)


def send_due(report: Report) -> None:
    """One that fails stops no other, and is due again after the next report."""
    wanted = Subscription.objects.filter(course=report.course, course__archived=False)
    for subscription in wanted.select_related("course", "user").order_by("pk"):
        try:
            if _is_due(subscription):
                with translation.override(subscription.language or settings.LANGUAGE_CODE):
                    _send(subscription, report)
        except Exception:
            logger.exception("Could not send a weekly e-mail about course %r.", report.course.key)


def _is_due(subscription: Subscription) -> bool:
    """By the date, so that a night that ends a little earlier does not put it off."""
    sent_at, user = subscription.sent_at, subscription.user
    if sent_at and _day(timezone.now()) < _day(sent_at) + WEEK:
        return False
    return bool(subscriptions.address_of(user)) and host.may_change_rules(user, subscription.course)


def _day(moment: datetime) -> date:
    return moment.astimezone(timezone.get_default_timezone()).date() if moment.tzinfo else moment.date()


def _send(subscription: Subscription, report: Report) -> None:
    refolding.finish_for_reading([subscription.course])
    if not (news := News(subscription, report)).is_worth_sending:
        return
    message, row = _message(subscription, news), Subscription.objects.filter(pk=subscription.pk)
    # Marked first: if the process dies now, a week's e-mail is lost, but none is sent twice.
    if not locks.retrying(row.filter(sent_at=subscription.sent_at).update, sent_at=timezone.now()):
        return
    try:
        message.send()
    except Exception:
        locks.retrying(row.update, sent_at=subscription.sent_at)
        raise
    locks.retrying(_remember, subscription, news)


def _message(subscription: Subscription, news: News) -> EmailMultiAlternatives:
    context = {
        "course": subscription.course,
        "parts": news.parts(),
        "course_url": news.url("mastery_app:course_report"),
        "settings_url": news.url("mastery_app:weekly_mail"),
    }
    text, html = (
        render_to_string(f"mastery_app/weekly_mail/body.{kind}", context) for kind in ("txt", "html")
    )
    subject = " ".join((_("This week in %s") % subscription.course).split())  # a header has one line
    to, headers = [subscriptions.address_of(subscription.user)], {"Auto-Submitted": "auto-generated"}
    message = EmailMultiAlternatives(subject=subject, body=text, to=to, headers=headers)
    message.attach_alternative(html, "text/html")
    return message


def _remember(subscription: Subscription, news: News) -> None:
    """Under the course's lock, which keeps its learners and topics from being deleted meanwhile."""
    course = subscription.course
    reports.hold(course)
    if Subscription.objects.filter(pk=subscription.pk).update(digest=news.digest):
        bulk.delete(subscription.stuck.all())
        topics, learners = (
            set(rows.values_list("pk", flat=True)) for rows in (course.components, course.learners)
        )
        rows = ((subscription.pk, *pair) for pair in news.stuck if pair[0] in topics and pair[1] in learners)
        bulk.insert_rows(MailedAsStuck, ("subscription", "component", "learner"), rows)
