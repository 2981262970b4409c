import ast
import subprocess
import sys
from pathlib import Path

import sabounds

PACKAGE = Path(sabounds.__file__).parent
CORE = [
    "numeric",
    "model",
    "theory",
    "bounds",
    "problems",
    "planning",
    "simulation",
    "verification",
    "proofs",
]
LEVEL = {name: level for level, name in enumerate(CORE)} | dict.fromkeys(
    ["io", "plots", "testing", "cli"], 99
)


def imported_folders(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            modules = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for parts in (module.split(".") for module in modules):
            if parts[0] == "sabounds":
                # The top level exports everything, so only the edges may use it.
                yield parts[1] if parts[1:] and parts[1] in LEVEL else "cli"


def test_a_folder_imports_only_those_above_it():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {folder}"
        for path in PACKAGE.glob("*/**/*.py")
        for folder in imported_folders(path)
        if LEVEL[folder] > LEVEL[path.relative_to(PACKAGE).parts[0]]
    ]
    assert upward == []


def test_every_public_name_resolves_and_is_documented():
    assert [name for name in sabounds.__all__ if not getattr(sabounds, name).__doc__] == []


def test_the_command_line_starts_without_slow_packages():
    slow = ["numpy", "scipy", "sympy", "numba", "matplotlib", "pydantic", "mpmath"]
    script = f"import sys, sabounds.cli; print([name for name in {slow} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
