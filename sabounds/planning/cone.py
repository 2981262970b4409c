"""The cone that holds a whole path: a radius for every step, all valid at once."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sabounds.bounds.protocol import Envelope, Guarantee
from sabounds.model.errors import InputError
from sabounds.model.promise import Run
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.exact import Real, exact
from sabounds.numeric.text import count_text, integer_text, short_text
from sabounds.planning.answers import promise_to_dict
from sabounds.planning.candidates import almost_sure, candidates
from sabounds.planning.claim import guarantee_of
from sabounds.planning.fewest_steps import Refusals
from sabounds.planning.question import read_problem, read_promise, read_source, read_steps
from sabounds.problems.base import Problem

MAX_RADII = 10**8
_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Cone(Result):
    """With probability at least 1 - delta, the error is at most `cone(k)` for all k <= steps at once."""

    run: Run
    envelope: Envelope
    method: str
    guarantee: Guarantee

    def __call__(self, k: ArrayLike) -> NDArray[np.float64]:
        """The radius at these steps; infinite after the last."""
        ends = np.array([min(cut, 1e308) for cut in self.envelope.cuts[1:]], dtype=float)
        radii = [np.inf if radius > 1e308 else float(radius) for radius in self.envelope.radii]
        return np.nextafter([*radii, np.inf], np.inf)[np.searchsorted(ends, np.asarray(k, dtype=float))]

    @property
    def radii(self) -> NDArray[np.float64]:
        """The radius at k = 0, ..., steps."""
        if self.run.steps > MAX_RADII:
            raise InputError(f"more than {MAX_RADII:,} radii do not fit an array: call the cone on the steps")
        return self(np.arange(self.run.steps + 1))

    def _blocks(self) -> list[tuple[int, int, str]]:
        cuts, radii = self.envelope.cuts, self.envelope.radii
        return [(cuts[j], cuts[j + 1], short_text(radius, 6, "up")) for j, radius in enumerate(radii)]

    def report(self) -> Report:
        blocks = self._blocks()
        shown = sorted({round(j * (len(blocks) - 1) / (_SHOWN - 1)) for j in range(_SHOWN)})
        # A long count is printed rounded, and may then lie in an earlier block.
        ends = [last for _, last, _ in blocks]
        steps = [int(exact(count_text(ends[j], "down").replace(",", ""))) for j in shown]
        rows = [(f"k = {count_text(step)}", blocks[bisect_left(ends, step)][2]) for step in steps]
        delta = promise_to_dict(self.run.promise)["delta"]
        sentence = (
            f"At the learning rate {self.run.stepsize}, the error stays within these radii at all steps "
            f"up to {count_text(self.run.steps, 'down')}, except with probability {delta}."
        )
        return Report((sentence,), (*rows, ("guarantee", f"{self.guarantee} ({self.method})")))

    def to_dict(self) -> dict[str, Any]:
        return {
            "stepsize": self.run.stepsize.to_dict(),
            **promise_to_dict(self.run.promise),
            "method": self.method,
            "guarantee": self.guarantee,
            "blocks": [
                {"first": integer_text(first), "last": integer_text(last), "radius": radius}
                for first, last, radius in self._blocks()
            ],
        }


def envelope(
    problem: Problem, stepsize: Stepsize | Real, *, steps: Real, delta: Real, method: str = "best"
) -> Cone:
    """Radii that the error stays within at all of the first `steps` steps, with probability 1 - delta.

    The pointwise least of two envelopes is not an envelope, so the one that ends lowest is taken whole.

    Examples
    --------
    >>> import sabounds as sb
    >>> cone = sb.envelope(sb.load("example:p3"), "3.2/(k+240)", steps=10_000, delta=0.01)
    >>> cone.radii.shape, bool(cone(10_000) < 0.2)
    ((10001,), True)
    """
    problem, source = read_problem(problem), read_source(method)
    promise = read_promise(delta=delta, horizon=steps)
    run = Run(Stepsize.parse(stepsize), read_steps(steps, promise), promise)
    cones, refusals = [], Refusals()
    for candidate in candidates(problem, source, promise) + [almost_sure(problem, source)] * (
        source == "best"
    ):
        with refusals.noted():
            cones.append(Cone(run, candidate.envelope(run), candidate.name, guarantee_of(candidate)))
    if not cones:
        raise refusals[0]
    return min(cones, key=lambda cone: natural_log(cone.envelope.radii[-1]))
