"""What a simulation returns."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sabounds.model.inputs import real
from sabounds.model.norm import Norm
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.simulation.dynamics import Integers, Reals

_LEVELS = {"median": "0.5", "90%": "0.9", "99%": "0.99", "largest": "1"}
_SHOWN_CHECKPOINTS = 20


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Simulated errors. They are statistical evidence, never a guarantee. The arrays are read-only.

    Attributes
    ----------
    description
        What was simulated; for a class of problems, which member.
    checkpoints
        Increasing step counts. The last is the final step.
    errors
        (checkpoints, paths), in `norm`, not squared. A path that has diverged has inf.
    crossed
        Per path: whether it diverged, or was above the envelope at any k = 0..steps.
    iterates
        The final iterates, (paths, dimension), if `keep_iterates` was set.
    """

    description: str
    stepsize: Stepsize
    norm: Norm
    seed: int
    checkpoints: Integers
    errors: Reals
    crossed: NDArray[np.bool_]
    has_envelope: bool
    iterates: Reals | None

    def __post_init__(self) -> None:
        for array in (self.checkpoints, self.errors, self.crossed, self.iterates):
            if array is not None:
                array.flags.writeable = False

    @property
    def steps(self) -> int:
        return int(self.checkpoints[-1])

    @property
    def paths(self) -> int:
        return self.crossed.size

    @property
    def diverged(self) -> int:
        """The number of paths that left the range of a double."""
        return int(np.isinf(self.errors[-1]).sum())

    def quantile(self, level: Real) -> Reals:
        """At each checkpoint, the least error that this share of the paths does not exceed.

        It never interpolates, so paths at inf do not turn it into NaN, as they do in `numpy.quantile`.
        """
        rank = max(math.ceil(real("level", level, at_least=0, at_most=1) * self.paths) - 1, 0)
        return np.array([np.partition(errors, rank)[rank] for errors in self.errors])

    def report(self) -> Report:
        quantiles = np.array([self.quantile(level) for level in _LEVELS.values()]).T
        shown = np.unique(np.linspace(0, self.checkpoints.size - 1, _SHOWN_CHECKPOINTS).round().astype(int))
        rows = [
            (
                f"k = {self.checkpoints[index]:,}",
                "  ".join(
                    f"{name} {value:<9.4g}" for name, value in zip(_LEVELS, quantiles[index], strict=True)
                ).rstrip(),
            )
            for index in shown
        ]
        if self.has_envelope:
            rows.append(("crossed", f"{self.crossed.sum():,} of {self.paths:,} paths left the envelope"))
        if self.diverged:
            rows.append(
                ("diverged", f"{self.diverged:,} of {self.paths:,} paths: try a smaller learning rate")
            )
        sentences = (
            f"Simulated {self.description}.",
            f"The {self.norm} error of {self.paths:,} paths with the learning rate {self.stepsize} "
            f"(seed {self.seed}; statistical, not a guarantee):",
        )
        return Report(sentences, tuple(rows))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON has no inf, so the quantile of diverged paths is null."""
        return {
            "simulated": self.description,
            "guarantee": "statistical",
            "stepsize": self.stepsize.to_dict(),
            "norm": str(self.norm),
            "steps": self.steps,
            "paths": self.paths,
            "seed": self.seed,
            "checkpoints": self.checkpoints.tolist(),
            "quantiles": {
                level: [value if value < math.inf else None for value in self.quantile(level).tolist()]
                for level in _LEVELS.values()
            },
            "crossed": int(self.crossed.sum()) if self.has_envelope else None,
            "diverged": self.diverged,
        }
