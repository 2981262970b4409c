"""Each picture holds the numbers that it claims to, and can be rendered."""

import io
import math
import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import sabounds as sb
from sabounds import plots

TARGET = {"accuracy": 0.1, "delta": 0.01}
FLAGS = ("--accuracy", "0.1", "--delta", "0.01", "--paths", "512")


@pytest.fixture
def ax():
    axes = Figure().add_subplot()
    yield axes
    axes.figure.savefig(io.BytesIO(), format="svg")


def curve(ax, start):
    return next(line for line in ax.lines if line.get_label().startswith(start)).get_xydata().T


def test_the_quantile_lies_inside_the_cone(ax):
    assert plots.paths(sb.verify(sb.load("example:p3"), paths=512, **TARGET), ax=ax) is ax
    (steps, quantile), (cuts, cone) = curve(ax, "their 99%"), curve(ax, "certified cone")
    assert (quantile <= cone[np.searchsorted(cuts, steps - 1e-9)]).all()
    assert curve(ax, "radius checked")[1] == pytest.approx(-1)


@pytest.mark.parametrize(
    "question",
    [
        {"accuracy": 2, "delta": 0.01},
        {"accuracy": 0.1, "mean_square": True},
        {"accuracy": 0.1, "delta": 0.01, "stepsize": 50, "steps": 1000},
    ],
    ids=["no steps", "mean square", "divergence"],
)
def test_unusual_runs_are_drawn(ax, question):
    assert plots.paths(sb.verify(sb.load("example:p3"), paths=256, **question), ax=ax).get_legend()


def test_samples_are_ordered_and_the_paper_fits(ax):
    plots.samples(sb.load("example:p4"), delta=0.01, accuracies=[0.1, 0.01], ax=ax)
    lower, ours, paper = (curve(ax, name)[1] for name in ("lower", "ours", "the paper"))
    assert (lower < ours).all() and (ours < 9).all() and (paper > 270).all()
    assert ax.get_yscale() == "log"


def test_the_simulated_tail_lies_below_the_bound(ax):
    plots.tails(sb.load("example:p3"), "3.2/(k+240)", steps=4000, least_delta="1e-400", paths=2000, ax=ax)
    (radii, chances), (errors, shares) = curve(ax, "ours"), curve(ax, "2,000")
    assert chances[-1] == pytest.approx(-400, abs=0.01)
    assert (shares < np.interp(errors, radii, chances, left=0)).all()


def test_stages_reach_thousands_of_digits(ax):
    plan = sb.plan(sb.load("example:o1_retrace"), method="paper", **TARGET)
    plots.stages(plan, ax=ax)
    (steps, worst), last = curve(ax, "stage 0"), ax.lines[-2].get_ydata()
    assert steps[-1] > 5000 and worst[-1] > 10**5 and last[-1] < -1


def test_the_landscape_marks_the_plan(ax):
    plan = sb.plan(sb.load("example:p1"), **TARGET)
    plots.landscape(plan, points=5, ax=ax)
    assert curve(ax, "the plan")[0] == pytest.approx(math.log10(plan.stepsize.alpha))
    assert ax.collections[0].zmin > -0.01
    with pytest.raises(sb.InputError, match=r"Theorem 2\.1"):
        plots.stages(plan)


def test_the_report_is_self_contained_and_keeps_names_as_text(cli, tmp_path):
    problem = tmp_path / "<b>$x$.toml"
    assert cli("init", "p3", problem).status == 0
    files = ("--report", tmp_path / "out.html", "--plot", tmp_path / "out.PNG")
    assert cli("verify", problem, *FLAGS, *files, "--json").json["verdict"] == "consistent"
    page = (tmp_path / "out.html").read_text()
    assert "&lt;b&gt;$x$.toml: consistent" in page and "<b>" not in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"]
    assert (tmp_path / "out.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("flag", "name"), [("--plot", "a.txt"), ("--plot", "no/a.png"), ("--report", ".")])
def test_a_bad_file_name_is_refused(cli, tmp_path, flag, name):
    assert cli("verify", "example:p3", *FLAGS, flag, tmp_path / name).status == 2
    assert list(tmp_path.iterdir()) == []
