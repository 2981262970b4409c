import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

USERS_TEST = """
import sabounds as sb

def test_idle():
    sb.testing.assert_update_conforms(lambda x, rate, rng: x, sb.Linear(matrices=[-1], vectors=[1, -1]))

def test_the_strategies_name_their_extra():
    import sabounds.testing.strategies
"""


def run_pytest(folder, *options):
    """With the declared entry point as the only plugin, and as if Hypothesis were not installed."""
    module = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"][
        "sabounds"
    ]
    (folder / "test_user.py").write_text(USERS_TEST)
    script = (
        "import os, sys; os.environ['PYTEST_DISABLE_PLUGIN_AUTOLOAD'] = '1';"
        "sys.modules['hypothesis'] = None;"
        f"import pytest; sys.exit(pytest.main(['-p', {module!r}, *{options!r}]))"
    )
    return subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, timeout=300
    )


def test_the_seed_option_reaches_the_checks_without_hypothesis(tmp_path):
    run = run_pytest(tmp_path, "--sabounds-seed=random")
    seed = run.stdout.split("sabounds seed: ")[1].split()[0]
    assert f"Repeat this with seed={seed}." in run.stdout
    assert "pip install hypothesis" in run.stdout
    assert run.returncode == pytest.ExitCode.TESTS_FAILED


def test_a_bad_seed_is_a_usage_error(tmp_path):
    run = run_pytest(tmp_path, "--sabounds-seed=-3")
    assert run.returncode == pytest.ExitCode.USAGE_ERROR
    assert "whole number or 'random'" in run.stderr


def test_the_plugin_imports_nothing_slow():
    slow = ["numpy", "scipy", "sympy", "numba", "mpmath", "flint", "hypothesis"]
    script = f"import sys, sabounds.testing.plugin; print([name for name in {slow} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
