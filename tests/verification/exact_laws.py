"""Laws known in closed form, to set against estimates."""

import numpy as np
from scipy import stats

import sabounds as sb


def gaussian_problem(dimension=1):
    return sb.Additive(dimension=dimension, contraction=0.5, noise=1, initial_error=1)


def gaussian_law(stepsize, steps, dimension=1):
    """Of the squared error of `gaussian_problem`: a scaled noncentral chi-square."""
    mean, variance = 1.0, 0.0
    for rate in sb.Stepsize.parse(stepsize)(np.arange(steps)):
        mean, variance = mean * (1 - rate / 2), variance * (1 - rate / 2) ** 2 + rate**2
    return stats.ncx2(dimension, mean**2 / variance, scale=variance)


def gaussian_radius(chance, stepsize, steps, dimension=1):
    return float(gaussian_law(stepsize, steps, dimension).isf(chance)) ** 0.5


def impossibility_example(a=0.5, n=1):
    """Section 2.2 of the paper: F(x, Y) = Y x, where Y is a + n with probability 1/(n + 1), else a - 1."""
    return sb.Linear(
        matrices=[a + n - 1, a - 2], vectors=[0, 0], probabilities=[1 / (n + 1), n / (n + 1)], start=1
    )
