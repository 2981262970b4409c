"""Moment bounds, for independent samples and along one Markov trajectory, and the tails that they give."""

from sabounds.bounds.moments.methods import MixingMoments, MomentTail, PoissonMoments

METHODS = (PoissonMoments, MomentTail, MixingMoments)
