import re

from tests.support.site import ROOT


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/learners.md").read_text("utf-8"), re.S)


def test_the_examples_run(user, render):
    [python], [template] = examples("python"), examples("django")
    exec(python, {"user": user})
    assert render(template).count("<progress") == 4
