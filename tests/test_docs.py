"""The examples in the manual run, its links lead somewhere, and its generated pages are current."""

import doctest
import re
import runpy
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.main import get_command

from sabounds.cli import app
from sabounds.io.schema import KINDS, key_names

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(name), re.M | re.S)


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "pycon")])
def test_python_examples(name, tmp_path, monkeypatch):
    """PyTorch is too large to be a test dependency, so its example runs only where it is installed."""
    monkeypatch.chdir(tmp_path)
    runnable = [block for block in blocks(name, "pycon") if "import torch" not in block or find_spec("torch")]
    examples = doctest.DocTestParser().get_doctest("\n".join(runnable), {"__name__": "page"}, name, name, 0)
    assert doctest.DocTestRunner(optionflags=LOOSELY).run(examples).failed == 0


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "console")])
def test_command_examples(name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in "".join(blocks(name, "console")).split("$ sabounds ")[1:]:
        command, _, shown = example.partition("\n")
        outcome = cli(*shlex.split(command))
        printed = outcome.err if shown.startswith("error") else outcome.out
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), outcome


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text(name), flags=re.S)
    targets = re.findall(r"\]\(([\w./-]+\.\w+|[\w./-]+/)(?:#[\w-]+)?\)", prose)
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()
    assert [name for name in pages if text(f"docs/{name}") != pages[name]] == [], (
        "run python docs/generate.py"
    )


def test_every_command_option_and_key_is_documented():
    commands = get_command(app).commands
    options = {
        each.opts[0] for command in commands.values() for each in command.params if each.opts[0][0] == "-"
    }
    manual = "".join(map(text, ["docs/commands.md", "docs/proof-checker.md"]))
    assert [word for word in [*(f"`{name}" for name in commands), *options] if word not in manual] == []
    keys = {key for schema in KINDS.values() for key in key_names(schema)}
    assert [key for key in keys if f"`{key}" not in text("docs/problem-files.md")] == []
