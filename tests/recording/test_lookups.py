import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mastery_app import api
from mastery_app.answers import lookups
from mastery_app.models import Answer, Item, Learner


@pytest.mark.django_db(transaction=True)
def test_a_few_answers_of_long_histories_are_found_through_the_index_of_keys():
    api.set_item(course="c", item="q")
    for name in "ab":
        api.enrol(course="c", learner=name)
    item, (one, other) = Item.objects.get(), Learner.objects.values_list("pk", flat=True)
    Answer.objects.bulk_create(
        Answer(learner_id=learner, item=item, key=f"k{n}", score=n / 1000)
        for learner in (one, other)
        for n in range(1000)
    )
    with CaptureQueriesContext(connection) as queries:
        found = dict(lookups.stored({(one, "k1"), (other, "k2"), (other, "none")}, "score"))
    assert found == {(one, "k1"): (0.001,), (other, "k2"): (0.002,)}
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # it has no statistics yet
            cursor.execute("ANALYZE mastery_app_answer")
        cursor.execute(f"{connection.ops.explain_query_prefix()} {queries[-1]['sql']}")
        plan = str(cursor.fetchall())
    assert "mastery_answer_key" in plan or "(learner_id=? AND key=?)" in plan
