from tests.support import manual


def test_the_examples_run(user, render):
    [python], [template] = (
        manual.examples("docs/learners.md", "python"),
        manual.examples("docs/learners.md", "django"),
    )
    exec(python, {"user": user})
    assert render(template).count("<progress") == 4
