"""An unbiased estimate of a small probability, by cloning the paths that are on their way there.

This is the interacting particle system of Del Moral and Garnier. At each stage a path is weighted by the
change in its guessed chance of failing, and the paths are resampled when their weights drift apart.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from sabounds.model.stepsize import Stepsize
from sabounds.simulation import Batch
from sabounds.simulation.dynamics import Dynamics, Integers, Reals
from sabounds.verification.guide import Guide, Move

PILOTS = 4
"""Populations 0 to PILOTS - 1 learn the guide. Only later ones may enter an estimate."""

_STAGE_RATIO = 1.1


@dataclass(frozen=True)
class Splitting:
    dynamics: Dynamics
    stepsize: Stepsize
    steps: int
    radius: float
    paths: int
    seed: int
    threads: int | None

    def learn(self) -> tuple[Guide, int]:
        """A guide, each pilot following the last one's; and the failures of the first, which had none."""
        guide, plain = None, 0
        for population in range(PILOTS):
            moves: list[Move] = []
            chance = math.exp(self.log_estimate(population, guide, moves))
            plain = plain if guide else round(chance * self.paths)
            guide = Guide.solve(moves)
        assert guide is not None
        return guide, plain

    def log_estimate(self, population: int, guide: Guide | None, moves: list[Move] | None = None) -> float:
        """The log of one population's estimate. What its paths did at each stage is appended to `moves`."""
        first_path = population * self.paths
        batch = Batch(
            self.dynamics,
            self.stepsize,
            paths=self.paths,
            seed=self.seed,
            first_path=first_path,
            threads=self.threads,
        )
        # The batch's clones have the keys that go on with 0 and 1.
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(first_path, 2)))
        errors, log_weights = self._scaled(batch.errors), np.full(self.paths, -math.log(self.paths))
        for stage, end in enumerate(self._stage_ends()):
            if guide is not None and stage:
                chances = guide.log_chances(stage, errors)
                tilted = log_weights + chances
                top = tilted.max()
                shares = np.exp(tilted - top)
                total = shares.sum()
                if total**2 < 0.7 * self.paths * (shares @ shares):
                    # Systematic resampling: each path's expected number of copies is its share.
                    ticks = (np.arange(self.paths) + rng.random()) * (total / self.paths)
                    chosen = np.searchsorted(np.cumsum(shares)[:-1], ticks, side="right")
                    batch, errors = batch.select(chosen), errors[chosen]
                    log_weights = top + math.log(total / self.paths) - chances[chosen]
            before, errors = errors, self._scaled(batch.advance(end)[0])
            if moves is not None:
                moves.append(Move.fitted(before, errors))
        failed = batch.errors > self.radius
        return float(special.logsumexp(log_weights[failed])) if failed.any() else -math.inf

    def _scaled(self, errors: Reals) -> Reals:
        with np.errstate(over="ignore"):
            return errors / self.radius

    def _stage_ends(self) -> Integers:
        """Dense near the start, where the rates are large, and near the end, where noise is not forgotten."""
        count = math.ceil(math.log(self.steps + 1) / math.log(_STAGE_RATIO))
        half = np.geomspace(1, max(self.steps / 2, 1), count + 1).round().astype(np.int64)
        ends = np.unique(np.concatenate([half, self.steps - half, [self.steps]]))
        return ends[ends > 0]
