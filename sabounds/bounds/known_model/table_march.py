"""Theorem B for tables. The letters B1 to B5 are the steps of docs/proofs/rl.md."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from sabounds.bounds.blockwise import unstable
from sabounds.bounds.known_model.bias import Bias
from sabounds.bounds.known_model.covariance import Covariance, Response
from sabounds.bounds.known_model.guess import TRIES, block_levels, first_guess, raised
from sabounds.bounds.known_model.table import TableModel
from sabounds.bounds.known_model.tails import euclidean_radius, freedman, union_radius
from sabounds.model.mdp import Floats
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log

_VISITS_SHARE = 0.05
"""Of the failure probability that the bias may spend; the lift gets the rest."""


@dataclass(frozen=True)
class _MeanPart:
    """What the mean contributes throughout each block (first axis), per entry (second axis)."""

    low: Floats
    high: Floats
    step: Floats
    deviation: Floats
    largest_step: Floats
    advantage: Floats


class TableMarch:
    def __init__(
        self,
        model: TableModel,
        response: Response,
        stepsize: Stepsize,
        delta: Fraction,
        final_delta: Fraction,
    ) -> None:
        self._model, self._stepsize, self._log_final = model, stepsize, natural_log(final_delta)
        self._covariance = Covariance(response, model.size)
        self._bias = model.maximum and Bias(model, model.maximum, stepsize)
        self._log_delta = natural_log(delta if self._bias is None else delta / 2)
        self._mean, self._jumps = model.start, np.zeros(model.size)
        self._largest = np.where(model.maximum.idle, 0, model.span) if model.maximum else model.span
        self._need = np.zeros((2, model.size))

    def cross(self, cuts: Sequence[int], divisors: Sequence[int]) -> Iterator[float]:
        model, bias = self._model, self._bias
        products, totals = model.flow.products(self._stepsize, cuts)
        path = model.flow.path(self._mean, products)
        mean = self._mean_part(path, products, totals)
        # The bias's own deviation takes the place of the advantages among the forms.
        levels = block_levels(cuts, divisors, model.forms.shape[0], self._log_delta)
        pieces = bias.pieces(cuts, totals) if bias else []
        for index, level in enumerate(levels):
            rate = self._stepsize(cuts[index])
            own, variances, jumps = self._cross_block(mean, index, products[index], rate, level)
            low, high = mean.low[index] - own, mean.high[index] + own
            if bias and model.maximum:
                log_share = self._log_delta - math.log(divisors[index])
                advantages, lift = bias.thresholds(
                    mean.advantage[index],
                    variances[3],
                    np.maximum(jumps, jumps[model.maximum.rival]),
                    totals[index],
                    log_share + math.log(1 - _VISITS_SHARE),
                )
                kept = bias.kept(
                    cuts[index], cuts[index + 1], totals[index], log_share + math.log(_VISITS_SHARE)
                )
                high += bias.cross(
                    advantages=advantages,
                    lift=lift,
                    ceiling=np.minimum(model.headroom - low, model.span),
                    kept=kept,
                    rate=rate,
                    pieces=pieces[index],
                    level=level,
                )
            sizes = np.minimum(np.maximum(high, -low) + model.tolerance, model.span)
            self._mean = path[index + 1]
            yield float(np.linalg.norm(sizes) if model.euclidean else sizes.max())

    def _swept(self, products: Floats, vectors: Floats) -> Floats:
        """The sum over a block's steps of the rate times the product so far, applied to a vector."""
        return (self._model.flow.packing.apply(products, vectors) - vectors) @ self._model.inverse.T

    def _mean_part(self, path: Floats, products: Floats, totals: Floats) -> _MeanPart:
        """B1. The mean stays within `slack` of the chord between its values at the block's ends."""
        model, matrix = self._model, self._model.flow.matrix
        slope = path[:-1] @ matrix.T
        travel, bend = (abs(self._swept(products, abs(rise))) for rise in (slope, slope @ matrix.T))
        slack = np.minimum(travel, totals[:, None] / 4 * bend)
        slack += 2 * model.tolerance + 1e-9 * abs(path[:-1]).max(axis=1, keepdims=True)

        def top(values: Floats) -> Floats:
            return np.maximum(values[:-1], values[1:])

        steps = model.residuals[:, None] + model.targets @ path.T - path.T[model.owner]
        means = model.average @ steps
        deviations = np.sqrt(model.average @ (steps - means[model.owner]) ** 2).T
        largest = np.maximum.reduceat(abs(steps), model.first_outcome).T
        advantage = np.zeros_like(slack)
        if model.maximum is not None:
            rival = model.maximum.rival
            advantage = top(path - path[:, rival]) + slack + slack[:, rival] - model.maximum.gaps
        return _MeanPart(
            low=-top(-path) - slack,
            high=top(path) + slack,
            step=top(abs(means.T)) + slack + slack @ model.mean_target.T,
            deviation=top(deviations) + np.sqrt(2 * slack**2 @ model.scatter.T),
            largest_step=top(largest) + slack + np.array([(model.reach * row).max(axis=1) for row in slack]),
            advantage=advantage,
        )

    def _cross_block(
        self, mean: _MeanPart, index: int, product: Floats, rate: float, level: float
    ) -> tuple[Floats, Floats, Floats]:
        """Throughout the block: each entry's distance from its mean, the forms' variances, and the jumps."""
        model = self._model
        self._covariance.enter(product)
        old_jumps = self._jumps + abs(self._swept(product, np.maximum(model.flow.matrix @ self._jumps, 0)))
        guess = first_guess(self._need)
        for attempt in range(TRIES):
            # B2 and B3: what the noise adds, if its root mean square and its size are within the guess.
            guess = np.minimum(guess, self._largest)
            variances = self._covariance.within(rate * model.speeds * guess[0] ** 2).reshape(-1, model.size)
            jumps = np.maximum(old_jumps, rate * (model.hitting * guess[1]).max(axis=1))
            onward_jumps, scattered_jumps = model.mean_target @ jumps, 2 * np.sqrt(model.scatter @ jumps**2)
            form_jumps = np.array([jumps, np.maximum(jumps, onward_jumps), scattered_jumps])
            own, step, spread = freedman(variances[:3], form_jumps, level)
            # B4: the noise that these widths allow.
            drift, deviation = mean.step[index] + step, mean.deviation[index] + spread
            size = mean.largest_step[index] + own + (model.reach * own).max(axis=1)
            size = np.minimum(size, drift + model.peaks * deviation)
            if model.synchronous:
                need = np.array([deviation, np.minimum(size + drift, model.peaks * deviation)])
            else:
                need = np.array([np.hypot(deviation, drift), size])
            self._need = need = np.minimum(need, self._largest)
            if (need <= guess).all():
                break
            guess = raised(guess, need, attempt)
        else:
            raise unstable()
        # B5
        self._covariance.leave(rate * model.speeds * need[0] ** 2)
        self._jumps = np.maximum(
            model.flow.packing.apply(product, self._jumps), rate * (model.hitting * need[1]).max(axis=1)
        )
        return own, variances, jumps

    def final_radius(self) -> float:
        model, covariance, log_delta = self._model, self._covariance.packed, self._log_final
        if model.euclidean:
            centre = float(np.linalg.norm(self._mean)) + 3 * model.tolerance * math.sqrt(model.size)
            return centre + euclidean_radius(
                covariance[:, :-1], 2 * float(np.linalg.norm(self._jumps)), log_delta
            )
        offsets = np.append(self._mean + (self._bias.bound if self._bias else 0), -self._mean)
        variances, jumps = np.tile(covariance[:, -1], 2), np.tile(self._jumps, 2)
        return union_radius(offsets, variances, jumps, log_delta) + 3 * model.tolerance
