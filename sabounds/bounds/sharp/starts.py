"""First guesses at a stepsize and a number of steps, from the bounds' leading terms. All in logarithms."""

import math
from fractions import Fraction

import numpy as np

from sabounds.bounds.protocol import Proposal
from sabounds.bounds.sharp.course import Course, NoiseClass, rough_log
from sabounds.bounds.sharp.search import log_calm_rate
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import ball_precision, natural_log
from sabounds.numeric.text import from_log, rounded


def start(noise: NoiseClass, level: float, accuracy: Fraction | None, steps: int | None) -> Proposal:
    """In the theorem's units. One of `accuracy` and `steps` is None."""
    log_gap, log_start = natural_log(1 - noise.contraction), natural_log(noise.initial_error)
    if not noise.base:
        folds = max(1.0, log_start - natural_log(accuracy or 1))
        return Proposal(Stepsize(alpha=1, z=0), steps or math.ceil(from_log(math.log(folds) - log_gap)), True)
    log_cost, log_rate, pull = min(_scales(noise, level, name) for name in noise.geometries(level))
    log_base = natural_log(noise.base)
    if accuracy is None:
        log_steps = natural_log((steps or 0) + 1)
        log_accuracy = log_base + (log_cost - log_steps) / 2
    else:
        log_accuracy = natural_log(accuracy)
        log_size = natural_log(noise.base + noise.slope * accuracy)
        log_steps = log_cost + 2 * (log_size - log_accuracy)
    folds = max(0.5, log_start - log_accuracy + 1.5)
    if accuracy is not None:
        log_steps = float(np.logaddexp(log_steps, math.log(1.5 * folds) - log_gap - log_rate))
    # The start must fade too: pull log(1 + steps / h) reaches `folds`, where h = pull / (gap rate).
    room = log_steps + log_gap + log_rate
    for _ in range(6):
        pull = min(max(pull, folds / max(1e-3, float(np.logaddexp(0, room - math.log(pull))))), 3 * folds + 2)
    alpha = from_log(math.log(pull) - log_gap, 3)
    stepsize = Stepsize(alpha=alpha, h=rounded(alpha * from_log(-log_rate), 3, "up"))
    if steps is None:
        return Proposal(stepsize, math.ceil(from_log(max(0.0, log_steps), 3)))
    # With nothing to gain from moving, tuning would only drive the rate to zero.
    return Proposal(stepsize, steps, tuned=not (steps and noise.initial_error))


def _scales(noise: NoiseClass, level: float, name: str) -> tuple[float, float, float]:
    """log(steps accuracy^2 / noise^2), the log of a good first rate, and a good alpha (1 - gamma)."""
    log_gap = natural_log(1 - noise.contraction)
    with ball_precision() as ball:
        course = Course(ball, noise, Stepsize(alpha=1), name)
        log_rate = min(math.log(0.6), log_calm_rate(course, level) - 0.4)
        exponent = 2 * (level + float(course.geometry.log_functionals))
        log_distortion = rough_log(course.geometry.distortion)
    if name not in ("hilbert", "smooth"):
        return math.log(1.4 * exponent) + 2 * log_distortion - 3 * log_gap, log_rate, 1.5
    if not noise.bounded:
        exponent, log_distortion = (math.sqrt(noise.norm.dimension) + math.sqrt(1.2 * level)) ** 2, 0
    return math.log(exponent) + 2 * log_distortion - 2 * log_gap, log_rate, 1.1
