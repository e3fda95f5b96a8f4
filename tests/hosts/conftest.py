import pytest
from django.db.models import signals

from mastery_app import adapters, api


@pytest.fixture
def connect(transactional_db):
    """`api.connect`, undone after the test."""
    watched = [
        signals.pre_save,
        signals.post_save,
        signals.pre_delete,
        signals.post_delete,
        signals.m2m_changed,
    ]
    receivers, connected = [list(signal.receivers) for signal in watched], dict(adapters.connected)
    yield api.connect
    for signal, before in zip(watched, receivers, strict=True):
        signal.receivers = before
        signal.sender_receivers_cache.clear()
    adapters.connected.clear()
    adapters.connected.update(connected)


@pytest.fixture
def ann(make_user):
    return make_user("ann")


@pytest.fixture
def bob(make_user):
    return make_user("bob")
