"""The pytest plugin, which chooses the kit's seed. It imports nothing slow or optional."""

import os
import random

import pytest

from sabounds.testing.seed import VARIABLE


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("sabounds").addoption(
        "--sabounds-seed",
        metavar="SEED",
        help=f"the seed of sabounds.testing: a whole number, or 'random' (default: ${VARIABLE}, or 0)",
    )


def pytest_configure(config: pytest.Config) -> None:
    seed = config.getoption("--sabounds-seed")
    # A worker of pytest-xdist inherits the variable, and must not draw a seed of its own.
    if seed is None or hasattr(config, "workerinput"):
        return
    if seed == "random":
        seed = str(random.SystemRandom().randrange(2**32))
    if not (seed.isascii() and seed.isdigit()):
        raise pytest.UsageError(f"--sabounds-seed is {seed[:40]!r}, but must be a whole number or 'random'")
    patch = pytest.MonkeyPatch()
    patch.setenv(VARIABLE, seed)
    config.add_cleanup(patch.undo)


def pytest_report_header() -> list[str]:
    return [f"sabounds seed: {os.environ[VARIABLE]}"] if VARIABLE in os.environ else []
