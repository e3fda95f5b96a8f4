"""An adapter for each shape of host. No test sees one unless it connects it."""


def attempt(row):
    if row.user_id is None or row.points is None:
        return None
    score = row.points / row.out_of
    return {
        "user": row.user_id,
        "course": row.course,
        "item": row.question,
        "score": score,
        "at": row.at,
        "components": ["sums"],
    }


def grade(row):
    if row.correctness is not None:
        visit = row.attempt
        yield {
            "user": visit.user_id,
            "course": visit.course,
            "item": visit.question,
            "components": ["sums"],
            "score": min(row.correctness, 1),
            "key": visit.pk,
            "at": visit.at,
            "graded_at": row.at,
        }


def group_work(row):
    answer = {"course": "alg", "item": row.exercise, "score": row.score, "components": ["sums"]}
    return [answer | {"user": user} for user in row.members.all() if row.score is not None]


def sitting(row):
    for question, score in row.results.items():
        answer = {"user": row.user_id, "course": "alg", "item": question, "score": score}
        yield answer | {"components": ["sums"], "key": f"{row.pk}/{question}"}
