"""The tuner against a slow grid over the stepsize, on random classes."""

from fractions import Fraction

import numpy as np
from commands import random_class
from measure import header, row

import sabounds as sb
from sabounds.planning.candidates import candidates
from sabounds.planning.tuner import Tuner

CLASSES, POINTS = 30, 13


def fewest_on_grid(plan):
    """Over alpha (1 - contraction) from 0.5 to 8, and a first rate within 100 times the plan's."""
    best, promise = np.inf, plan.promise
    methods = [
        each for each in candidates(plan.problem, "best", promise) if each.name in ("sharp", "moment-tail")
    ]
    for alpha in np.geomspace(0.5, 8, POINTS) / float(1 - plan.problem.assumptions.contraction):
        for first in np.geomspace(plan.stepsize(0) / 100, min(0.999, 100 * plan.stepsize(0)), POINTS):
            stepsize = sb.Stepsize(alpha=float(alpha), h=float(alpha / first))
            for tuner in (Tuner(method, promise, Fraction(1, 10)) for method in methods):
                record = int(min(best, 1.5 * plan.samples))
                if tuner.excess(stepsize, record) <= 0:
                    best = min(best, tuner.steps_needed(stepsize, record, 1) or best)
    return best


def main():
    rng, ratios = np.random.default_rng(31), {False: [], True: []}
    for index in range(CLASSES):
        plan = sb.plan(random_class(rng), accuracy=0.1, delta=0.01, anytime=index % 3 == 0)
        ratios[plan.promise.anytime].append(plan.samples / fewest_on_grid(plan))
    header("promise", "classes", "tuner / grid, median", "worst")
    for anytime, found in ratios.items():
        row("anytime" if anytime else "fixed time", len(found), float(np.median(found)), max(found))


if __name__ == "__main__":
    main()
