"""The paper's statements against exact laws, worst paths and simulation.

Most have so much slack that only a gross error would show; the tests say where one does. A simulated check
fails a true statement with probability below 1e-6.
"""

import math

import numpy as np
import pytest
from scipy import linalg, stats

import sabounds as sb
from sabounds.numeric.arithmetic import FLOAT, WIDE

OWN_NORM = {"L": 1, "l_cs": 1, "u_cs": 1, "mu": 1}


def value(id, name, variant="corrected", **inputs):
    return sb.theorem(id, variant).evaluate(**inputs)[name]


@pytest.mark.parametrize("sigma", [0.2, 0.5, 0.9])
def test_the_worst_path_is_covered_and_nearly_attained(sigma):
    x = 0.1
    for k in range(3000):
        x += 3 / (k + 50) * (0.5 * x + sigma * (1 + x) - x)
    bound = value("prop-2.1", "worst_case", gamma=0.5, sigma=sigma, alpha=3, h=50, e0=0.1, xstar=0, k=3000)
    assert x <= bound < 1.1 * x


def crossings(id, name, variant, sigma):
    """Of 2,048 paths, those that leave the bound at delta = 0.05 at one of a few steps."""
    inputs = OWN_NORM | {"gamma": 0.5, "sigma": sigma, "alpha": 4, "h": 1000, "e0": 1, "xstar": 0}
    steps = [1, 10, 300, 3000, 30_000]
    problem = sb.Multiplicative(dimension=1, contraction=0.5, noise=sigma, initial_error=1, solution_norm=0)
    errors = sb.simulate(problem, "4/(k+1000)", steps=steps[-1], paths=2048, checkpoints=steps).errors
    bounds = [float(value(id, name, variant, k=k, K=0, delta=0.05, **inputs)) for k in steps]
    return (bounds < errors.T**2).any(axis=1).sum()


@pytest.mark.parametrize(
    ("id", "name", "sigma"),
    [
        *(("2.1", "maximal_bound", sigma) for sigma in (0.2, 0.5, 0.7)),
        *(("cor-2.1.1", "fixed_time_bound", sigma) for sigma in (0.2, 0.5, 0.7)),
        ("bootstrap", "last_stage", 0.7),
        ("2.1'", "log_free_bound", 0.7),
    ],
)
def test_multiplicative_bounds_hold_in_simulation(id, name, sigma):
    assert stats.binom.sf(crossings(id, name, "corrected", sigma) - 1, 2048, 0.05) > 1e-6


def test_the_same_simulation_refutes_theorem_2_1_as_printed():
    assert crossings("2.1", "maximal_bound", "printed", 0.5) == 2048


EXAMPLE = {"a": 0.5, "N": 1, "alpha": 3, "h": 500, "x0": 1}


def log_rare_path(steps):
    return np.log1p(1.5 / (np.arange(steps) + 500)).sum()


@pytest.mark.parametrize("steps", [2, 1000, 10**6])
@pytest.mark.parametrize("id", ["cor-2.1.2", "prop-2.2"])
def test_tail_bounds_leave_room_for_the_rare_path(id, steps):
    general = OWN_NORM | {"gamma": 0.5, "sigma": 1, "alpha": 3, "h": 500, "e0": 1, "xstar": 0}
    inputs = general if id == "cor-2.1.2" else EXAMPLE | {"mu": 1}
    reached = math.exp(log_rare_path(steps)) * math.sqrt(steps + 500) / math.log(steps) ** 2
    assert value(id, "tail", k=steps, eps=0.999 * reached, **inputs) >= WIDE.number(2) ** -steps


def test_the_rare_path_has_the_limiting_tail_exponent():
    assert float(value("2.2", "rare_path", k=700, z=1, **EXAMPLE)) == pytest.approx(
        math.exp(log_rare_path(700))
    )
    # -log P doubles with the steps, while the rescaled error grows by 2^(1 / exponent).
    growth = (log_rare_path(4 * 10**6) - log_rare_path(2 * 10**6)) / math.log(2) + 0.5
    assert 1 / growth == pytest.approx(float(value("2.2", "tail_exponent", z=1, **EXAMPLE)), rel=1e-3)


@pytest.mark.parametrize("variant", ["corrected", "tight"])
@pytest.mark.parametrize("z", [1, 0.6])
def test_additive_bounds_hold_for_the_exact_gaussian_law(variant, z):
    h = 200 if z == 1 else 7000
    inputs = OWN_NORM | {"gamma": 0.5, "sigma": 1, "c_d": 1, "alpha": 3, "h": h, "z": z, "e0": 1, "mu": 100}
    assert all(sb.theorem("2.3", variant).evaluate(**inputs).conditions[name] for name in ("alpha", "h"))
    mean, variance, union = 1.0, 0.0, {"maximal": 0, "ville": 0}
    for k in range(1, 2001):
        rate = 3 / (k - 1 + h) ** z
        mean, variance = (1 - rate / 2) * mean, (1 - rate / 2) ** 2 * variance + rate**2
        scope = sb.theorem("2.3", variant).at(FLOAT, k=k, K=1, delta=0.05, **inputs)
        for name in union:
            union[name] += math.erfc((math.sqrt(scope.number(name)) - mean) / math.sqrt(2 * variance))
    assert max(union.values()) <= 0.05

    law = stats.ncx2(1, mean**2 / variance, scale=variance)
    assert (
        law.isf(0.05)
        <= value("prop-2.3", "fixed_time", variant, k=k, delta=0.05, **inputs)
        < 200 * law.isf(0.05)
    )
    assert law.sf(4) <= value("cor-2.3.1", "tail", variant, k=k, eps=2, **inputs) < 1
    assert law.mean() <= value("prop-2.3", "mean_square", "tight", k=k, **inputs) < 40 * law.mean()


def exact_linear_constants(problem, beta):
    """The contraction and the noise in the P-norm, from the matrices themselves."""
    mean = np.einsum("y,yij->ij", problem.probabilities, problem.matrices)
    root = linalg.cholesky(linalg.solve_continuous_lyapunov(mean.T, -np.eye(len(mean))))
    sizes = np.linalg.norm(root @ (problem.matrices - mean) @ linalg.inv(root), 2, axis=(1, 2))
    offsets = np.linalg.norm((problem.vectors - problem.probabilities @ problem.vectors) @ root.T, axis=1)
    step = root @ (np.eye(len(mean)) + float(beta) * mean) @ linalg.inv(root)
    return np.linalg.norm(step, 2), float(beta) * max(sizes.max(), offsets.max())


def test_theorem_2_4_covers_the_exact_constants_but_not_as_printed():
    problem = sb.load("example:linear")
    mean = problem.mean_matrix
    lyapunov = linalg.solve_continuous_lyapunov(mean.T, -np.eye(2))
    inputs = dict(zip(("p_min", "p_max"), linalg.eigvalsh(lyapunov), strict=True))
    inputs |= {"lambda_max": linalg.eigvalsh(mean.T @ lyapunov @ mean)[-1], "b_max": 1}
    inputs |= {"A_max": np.linalg.norm(problem.matrices, 2, axis=(1, 2)).max()}
    found = sb.theorem("2.4").evaluate(**inputs)
    gamma, sigma = exact_linear_constants(problem, found["beta"])
    assert gamma <= found["gamma"] < 1 and sigma <= found["sigma"]
    assert sb.theorem("2.4", "printed").evaluate(check=False, **inputs)["gamma"] < gamma


def test_theorem_3_2_covers_the_exact_constants():
    found = sb.theorem("3.2").evaluate(discount=0.9, omega=0.25)
    gamma, sigma = exact_linear_constants(sb.load("example:t1_ring"), found["beta"])
    assert gamma <= found["gamma"] < 1 and sigma <= found["sigma"]


def test_theorem_3_1_covers_the_exact_constants():
    problem = sb.load("example:o1_retrace")
    exact = {each.name: float(each.value) for each in sb.inspect(problem).constants}
    inputs = {"discount": 0.9, "n": 2, "d_min": exact["min_probability"], "c_min": 0.6, "rho_max": 1}
    inputs |= {"c_top": 1, "rho_top": 1.8, "rho_less_c": 0.8, "r_max": 1, "drift_norm": 1, "offset_norm": 1}
    found = sb.theorem("3.1").evaluate(**inputs)
    assert abs(problem.mean_matrix + np.eye(6)).sum(axis=1).max() <= found["gamma"] + 1e-12 < 1
    assert exact["noise"] <= found["sigma"]


def test_theorem_3_3_holds_in_simulation_and_its_closed_form_covers_the_tight_bound():
    problem, h = sb.load("example:q1_forest"), 3 * 10**8
    inputs = {"d": 6, "discount": 0.9, "d_min": "1/6", "width": 10, "e0": 10, "alpha": 240, "h": h}
    for steps in (10**5, 10**10, 10**14):
        found = sb.theorem("3.3", "tight").evaluate(k=steps, K=steps, delta=0.01, **inputs)
        assert found["maximal"] <= found["closed_form"]
    radius = math.sqrt(value("3.3", "maximal", "tight", k=10**5, K=10**5, delta=0.01, **inputs))
    claim = {"stepsize": f"240/(k+{h})", "steps": 10**5, "accuracy": radius, "delta": 0.01, "paths": 512}
    assert sb.verify(problem, **claim).verdict == "consistent"


def test_the_closed_form_of_theorem_3_3_is_not_offered_for_a_large_gap():
    inputs = {"d": 2, "discount": 0, "d_min": 1, "width": 1, "e0": 1, "alpha": 4, "h": 10**4}
    assert "closed_form" not in sb.theorem("3.3").evaluate(k=9, K=9, delta=0.1, **inputs).statements


def test_lipschitz_operators_need_twice_the_printed_noise():
    """F(x, y) = y x with y = 1 or, with probability 0.1, -1: at x = 10 the noise reaches 18."""
    sizes = [
        value("assumption-2.3'", "noise_size", each, lipschitz=1, offset=0, size=10)
        for each in ("printed", "corrected")
    ]
    assert sizes[0] < abs(-10 - 0.8 * 10) <= sizes[1]
