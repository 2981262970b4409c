import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import sabounds as sb
from sabounds.testing import strategies

FEW = settings(max_examples=30)


def simplest(strategy, condition=lambda _: True):
    return find(strategy, condition, settings=settings(max_examples=300))


@FEW
@given(strategies.contractions())
def test_a_contraction_contracts(mean):
    x, y = np.random.default_rng(0).normal(size=(2, 500, mean.norm.dimension))
    assert (mean.norm(mean(x) - mean(y)) <= mean.factor * mean.norm(x - y) + 1e-12).all()


@FEW
@given(strategies.hurwitz_systems())
def test_a_hurwitz_system_is_hurwitz(problem):
    assert np.linalg.eigvals(problem.matrices.mean(axis=0)).real.max() < 0


@FEW
@given(st.booleans().flatmap(lambda tabular: strategies.td_problems(sampling="trajectory", tabular=tabular)))
def test_every_drawn_trajectory_meets_its_assumptions(problem):
    problem.check()
    assert problem.state_probabilities.min() > 0


@settings(max_examples=8)
@pytest.mark.parametrize("method", ["best", "paper"])
@given(st.data())
def test_a_drawn_stepsize_is_admissible(method, data):
    problem = sb.load("example:p3")
    stepsize = data.draw(ADMISSIBLE[method])
    assert (
        sb.bound(problem, steps=10**30, delta=0.1, stepsize=stepsize, method=method).method != "almost-sure"
    )
    assert data.draw(strategies.stepsizes()).starts_at_most(1)


ADMISSIBLE = {
    method: st.deferred(lambda method=method: strategies.stepsizes(sb.load("example:p3"), method))
    for method in ("best", "paper")
}


def test_examples_shrink_to_the_simplest():
    assert simplest(strategies.norms()) == sb.Norm.l2(1)
    assert simplest(strategies.contractions()).matrix.tolist() == [[0.5]]
    assert simplest(strategies.noises()).directions.tolist() == [[1]]
    assert simplest(strategies.hurwitz_systems()).mean_matrix.tolist() == [[-1]]
    assert str(simplest(strategies.stepsizes())) == "1/(k + 1)"
    ending = simplest(strategies.mdps(), lambda mdp: mdp.terminates and mdp.actions > 1)
    assert (ending.states, ending.actions, ending.reward.any()) == (1, 2, False)
    assert simplest(strategies.policies(ending)).tolist() == [[0.5, 0.5]]
    assert simplest(strategies.policies(ending, exploring=False), lambda table: table.min() == 0).max() == 1
