"""Theorem B in a Euclidean norm (docs/proofs/rl.md, section L)."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from sabounds.bounds.blockwise import unstable
from sabounds.bounds.known_model.covariance import Covariance, Response
from sabounds.bounds.known_model.guess import TRIES, block_levels, first_guess, raised
from sabounds.bounds.known_model.linear import LinearModel
from sabounds.bounds.known_model.tails import euclidean_radius, freedman
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log


class LinearMarch:
    def __init__(
        self,
        model: LinearModel,
        response: Response,
        stepsize: Stepsize,
        delta: Fraction,
        final_delta: Fraction,
    ) -> None:
        self._log_final = natural_log(final_delta)
        self._model, self._stepsize, self._log_delta = model, stepsize, natural_log(delta)
        self._covariance = Covariance(response, len(model.sources))
        self._mean, self._jump = model.start, 0.0
        self._need = np.zeros(len(model.sources) + 1)

    def cross(self, cuts: Sequence[int], divisors: Sequence[int]) -> Iterator[float]:
        model = self._model
        products, totals = model.flow.products(self._stepsize, cuts)
        path = model.flow.path(self._mean, products)
        slope = path[:-1] @ model.matrix.T
        size, speed, bend = (np.linalg.norm(x, axis=1) for x in (path[:-1], slope, slope @ model.matrix.T))
        slack = np.min([2 * size, totals * speed, totals**2 / 4 * bend], axis=0)
        slack += 2 * model.tolerance + 1e-9 * size
        need_in = model.needs(path, slack)
        for index, level in enumerate(block_levels(cuts, divisors, len(model.forms), self._log_delta)):
            rate, guess = self._stepsize(cuts[index]), first_guess(self._need)
            self._covariance.enter(products[index])
            for attempt in range(TRIES):
                jumps = max(self._jump, rate * guess[-1]) * model.form_sizes
                widths = freedman(self._covariance.within(rate * guess[:-1] ** 2), jumps, level)
                self._need = need = need_in(index, widths)
                if (need <= guess).all():
                    break
                guess = raised(guess, need, attempt)
            else:
                raise unstable()
            self._covariance.leave(rate * need[:-1] ** 2)
            keep = math.exp(-model.forgetting * (1 - rate * model.curvature) * totals[index])
            self._jump = max(self._jump * keep, rate * need[-1])
            self._mean = path[index + 1]
            yield float(size[index] + widths[-1] + 3 * model.tolerance)

    def final_radius(self) -> float:
        output = self._model.output
        centre = float(np.linalg.norm(output @ self._mean)) + 3 * self._model.tolerance
        return centre + euclidean_radius(
            output @ self._covariance.packed[:, :-1] @ output.T, self._jump, self._log_final
        )
