"""The results of Maguluri and Chen's talk, with explicit constants. Proofs: docs/proofs/mean-square.md."""

from sabounds.theory.talk import mixing, poisson, tails

THEOREMS = (
    mixing.constant_step,
    mixing.falling_step,
    mixing.sup_norm,
    poisson.any_moment,
    tails.two_regimes,
    tails.rising_error,
)
