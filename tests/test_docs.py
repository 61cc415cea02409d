"""The examples in the manual and in docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import sureness

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]

pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")


each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_its_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_its_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script, names = tmp_path / "example.py", {}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            script.write_text(block, encoding="utf-8")
            names = runpy.run_path(str(script), names)
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("sureness "):
                done = cli(line.removeprefix("sureness ").partition("  #")[0])
                assert done.code == line.endswith("# exits with 1"), f"{line}\n{done.err}"


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS)
    assert outcome.attempted
    assert not outcome.failed


def test_the_api_reference_has_every_public_name_and_the_promises(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs" / "build_api.py", tmp_path], check=True)
    page = (tmp_path / "sureness.html").read_text(encoding="utf-8")
    assert "Two promises" in page
    for name in sureness.__all__:
        assert f'id="{name}"' in page or (tmp_path / "sureness" / f"{name}.html").exists(), name
