"""The constants that Theorem A needs, for whole classes of problems."""

import sympy

from sabounds.theory.parts import Variant
from sabounds.theory.sheet import Sheet, catalogued, least

_SOURCE = "docs/proofs/rl.md, section C"


@catalogued("rl-Q", "The noise that Q-learning accumulates, on any MDP", source=_SOURCE)
def q_learning(variant: Variant) -> Sheet:
    sheet = Sheet()
    sheet.assume("Every target of Q* lies in an interval of length span that the Bellman targets preserve.")
    gamma = sheet.input("gamma", "discount", at_least=0, below=1)
    span = sheet.input("span", "length of the range of values", at_least=0)
    horizon = sheet.define("H", 1 / (1 - gamma), "effective horizon")
    sheet.state(
        "C",
        span * least(horizon / 2, sympy.sqrt(horizon)),
        "under every policy, where sigma is the standard deviation of a pair's target at Q*",
        left=r"E \sum_t \gamma^t \sigma(S_t, A_t)",
        left_text="E sum of gamma^t sigma(S_t, A_t)",
    )
    return sheet


@catalogued("rl-TD", "The noise of linear TD, on any chain", source=_SOURCE)
def linear_td(variant: Variant) -> Sheet:
    sheet = Sheet()
    sheet.assume("States are drawn from the stationary law; an episode that ends restarts.")
    gamma = sheet.input("gamma", "discount", at_least=0, below=1)
    size = sheet.input("F", "largest l2 norm of a feature vector", above=0)
    reward = sheet.input("R", "largest size of a reward", at_least=0)
    sheet.state(
        "r0",
        size * reward * (1 + 1 / sympy.sqrt(1 - gamma**2)),
        "at the fixed point, where delta is the TD error",
        left=r"\sqrt{E \|\phi \delta\|^2}",
        left_text="rms |phi delta|",
    )
    return sheet
