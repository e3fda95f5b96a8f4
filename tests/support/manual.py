"""The manual's pages and examples, for tests that run them as they stand."""

import re
import sys
from types import ModuleType

from tests.support.site import ROOT


def text(page):
    """`page` is a path from the root of the project."""
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)


def files(page):
    """The examples that start with a comment such as `# myapp/host.py`, by that name."""
    parts = (code.partition("\n") for code in examples(page))
    return {first.removeprefix("# "): rest for first, _, rest in parts if first.startswith("# ")}


def source(file_name):
    return files("docs/integrating.md")[file_name]


def load(file_name):
    module = ModuleType(file_name.removesuffix(".py").replace("/", "."))
    exec(compile(source(file_name), file_name, "exec"), vars(module))
    return module


def provide(monkeypatch, name, **contents):
    monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
    vars(module).update(contents)
