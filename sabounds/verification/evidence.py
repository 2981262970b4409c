"""Simulate a statement about the error, and judge it."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from sabounds.bounds.protocol import Envelope
from sabounds.model.stepsize import Stepsize
from sabounds.simulation.catalogue import dynamics_of
from sabounds.simulation.dynamics import Dynamics, Integers, Reals
from sabounds.verification import statistics
from sabounds.verification.laboratory import Laboratory
from sabounds.verification.statistics import FALSE_ALARM, FALSE_PASS, Verdict

_PICTURED_PATHS = 4096
_CHECKPOINTS = 96
_FIRST_LOOK = 256
_EARLY_SHARE = 0.01
"""Of each error rate, the part that the early looks share. The last look has the rest."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Statement:
    """The error is at most `radius` at every step from `first` to `last`, except with probability `delta`.

    If `delta` is None, the root mean square is. `cone`, if given, must hold in its place at every step.
    A `radius` of None states nothing.
    """

    stepsize: Stepsize
    first: int
    last: int
    radius: Fraction | None
    delta: Fraction | None
    cone: Envelope | None = None


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the paths say about a statement."""

    statement: Statement
    description: str
    verdict: Verdict
    paths: int
    failures: int
    """Paths above the radius. For a mean square they are counted, but decide nothing."""
    p_value: float
    upper_limit: float
    """At 95% confidence: on the failure probability, or on the root-mean-square error."""
    observed: float
    """What the radius bounds: the 1 - delta quantile of the error, or its root mean square."""
    largest: float
    checkpoints: Integers = field(repr=False)
    errors: Reals = field(repr=False)
    """(checkpoints, paths), for the first 4,096 paths."""


def gather(
    laboratory: Laboratory,
    statement: Statement,
    paths: int,
    *,
    stop_early: bool = False,
    false_alarm: float = FALSE_ALARM,
) -> Evidence:
    """Simulate `paths` paths, or with `stop_early` as few of them as settle the matter."""
    dynamics = dynamics_of(laboratory.problem, statement.stepsize)
    marks = _checkpoints(statement, dynamics)
    watched = marks[marks >= statement.first]
    radius = math.inf if statement.radius is None else _widened(statement.radius, dynamics)
    envelope = _envelope(statement, dynamics)
    early = [_FIRST_LOOK << n for n in range(((paths - 1) // _FIRST_LOOK).bit_length())] if stop_early else []
    sizes, pictured, failures = np.empty(0), [], 0
    for end in sorted({*early, min(_PICTURED_PATHS, paths), paths}):
        run = laboratory.run(
            statement.stepsize,
            statement.last,
            range(sizes.size, end),
            # A long window is read at fewer steps once the picture is drawn, to keep the errors small.
            checkpoints=marks if end <= _PICTURED_PATHS else watched[:: -(-watched.size * end // 2**25)],
            envelope=envelope,
        )
        pictured += [run.errors] if end <= _PICTURED_PATHS else []
        failures += (
            int((run.crossed | (run.errors[-1] > radius)).sum()) if statement.radius is not None else 0
        )
        sizes = np.concatenate([sizes, run.errors[run.checkpoints >= statement.first].max(axis=0)])
        if end in early or end == paths:
            share = _EARLY_SHARE / len(early) if end in early else 1 - _EARLY_SHARE * bool(early)
            p_value, _, within = _test(statement, radius, sizes, failures, FALSE_PASS * share)
            verdict = statistics.verdict_of(p_value, within, false_alarm * share)
            if verdict != "inconclusive":
                break
    return Evidence(
        statement=statement,
        description=dynamics.description,
        verdict=verdict,
        paths=sizes.size,
        failures=failures,
        p_value=p_value,
        upper_limit=_test(statement, radius, sizes, failures, FALSE_PASS)[1],
        observed=_observed(sizes, statement.delta),
        largest=float(sizes.max()),
        checkpoints=marks,
        errors=np.hstack(pictured),
    )


def _test(
    statement: Statement, radius: float, sizes: Reals, failures: int, level: float
) -> tuple[float, float, bool]:
    """The p-value against the statement, the upper limit, and whether that limit meets the statement."""
    if statement.radius is None:
        return 1.0, math.inf, False
    if statement.delta is not None:
        limit = statistics.upper_limit(failures, sizes.size, level)
        # Rounded up, so that a delta below the range of a double does not become 0.
        delta = math.nextafter(float(statement.delta), 1)
        return statistics.binomial_p_value(failures, sizes.size, delta), limit, limit <= statement.delta
    with np.errstate(over="ignore"):
        p_value = statistics.mean_p_value((sizes / min(radius, 1e308)) ** 2)
    top = float(sizes.max())
    limit = (
        top * math.sqrt(statistics.mean_upper_limit((sizes / top) ** 2, level)) if 0 < top < math.inf else top
    )
    return p_value, limit, limit <= radius


def _observed(sizes: Reals, delta: Fraction | None) -> float:
    if delta is not None:
        return float(np.quantile(sizes, float(1 - delta), method="inverted_cdf"))
    top = float(sizes.max())
    return top * math.sqrt(((sizes / top) ** 2).mean()) if 0 < top < math.inf else top


def _widened(radius: Fraction, dynamics: Dynamics) -> float:
    """Rounding in the iterates must not count against a bound that is exactly tight."""
    if radius > 1e300:
        return 1e308
    return float(radius) * (1 + _ROUNDING) + _ROUNDING * float(abs(dynamics.solution).max()) + 1e-300


def _envelope(statement: Statement, dynamics: Dynamics) -> Envelope | None:
    if statement.cone is not None:
        cuts, radii = statement.cone.cuts, statement.cone.radii
    elif statement.radius is not None and statement.first < statement.last:
        cuts, radii = (statement.first, statement.last), (statement.radius,)
    else:
        return None
    return Envelope(cuts, [Fraction(_widened(radius, dynamics)) for radius in radii])


def _checkpoints(statement: Statement, dynamics: Dynamics) -> Integers:
    """On a log scale, and evenly over a window; but few where reading the errors would outlast the steps."""
    count = int(min(max(statement.last * dynamics.work / (16 * dynamics.start.size), 2), _CHECKPOINTS))
    count = _CHECKPOINTS if dynamics.start.size <= 100 else count
    spread = np.geomspace(1, max(statement.last, 1), count)
    window = np.linspace(statement.first, statement.last, count)
    return np.unique(np.minimum(np.concatenate([[0], spread, window]).round(), statement.last)).astype(
        np.int64
    )
