import json
import sys

import pytest


@pytest.mark.standalone
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap reads /proc")
def test_requests_past_a_limit_are_refused_under_a_memory_cap(make_site):
    site = make_site(TEST_MASTERY=json.dumps({"REST_REQUESTS_PER_MINUTE": 200, "EVENTS_PER_MINUTE": 100}))
    assert site.python("from tests.faults import limits; print(json.dumps(limits.run()))") == {
        "rest, one": 200,
        "rest, size": 413,
        "rest, depth": 400,
        "rest, batch": 400,
        "rest, rate": 429,
        "events, one": 200,
        "events, size": 413,
        "events, depth": 400,
        "events, batch": 413,
        "events, rate": 429,
    }
