"""Settings for Sphinx. The README is the manual's first page, and its table of pages is the navigation."""

import os
import re
import sys
from pathlib import Path

import django
from sphinx.application import Sphinx

ROOT = Path(__file__).parent.parent
AT_THE_ROOT = {"index": "README.md", "changelog": "CHANGELOG.md", "contributing": "CONTRIBUTING.md"}

sys.path.insert(0, str(ROOT))
os.environ["DJANGO_SETTINGS_MODULE"] = "demo.settings"
django.setup()

project = html_title = "django-mastery"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4
default_role = "code"
autodoc_member_order = "bysource"
add_module_names = False
napoleon_use_ivar = True
napoleon_use_rtype = False
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 80


def _navigation(readme: str) -> str:
    rows = re.findall(r"(?m)^\| (\w[^|]*) \| (.*\.md.*) \|$", readme.partition("## Manual")[2])
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n"
        + "\n".join(re.findall(r"\((\S+)\.md\)", links))
        + "\n```\n"
        for caption, links in rows
    )


def _read(app: Sphinx, name: str, source: list[str]) -> None:
    """Links are written for the repository, where three pages lie outside this folder."""
    text = source[0]
    if name in AT_THE_ROOT:
        app.env.note_dependency(ROOT / AT_THE_ROOT[name])
        text = (ROOT / AT_THE_ROOT[name]).read_text(encoding="utf-8").replace("](docs/", "](")
    for page, file in AT_THE_ROOT.items():
        text = text.replace(f"../{file}", f"{page}.md").replace(f"]({file}", f"]({page}.md")
    source[0] = text + _navigation(text) if name == "index" else text


def setup(app: Sphinx) -> None:
    app.connect("source-read", _read)
