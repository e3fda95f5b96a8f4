"""The examples of the manual, as modules."""

import re
import sys
from types import ModuleType

from tests.support.site import ROOT


def source(file_name):
    """The example that starts with the comment `# <file_name>`."""
    text = (ROOT / "docs/integrating.md").read_text(encoding="utf-8")
    return re.search(rf"```python\n# {re.escape(file_name)}\n(.*?)```", text, re.DOTALL)[1]


def load(file_name):
    module = ModuleType(file_name.removesuffix(".py").replace("/", "."))
    exec(compile(source(file_name), file_name, "exec"), vars(module))
    return module


def provide(monkeypatch, name, **contents):
    monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
    vars(module).update(contents)
