"""The golden values of Sections 2.4 and 3. Those stored as doubles are compared to 1e-8, past our margins."""

import numpy as np
import pytest

import sabounds as sb
from sabounds.problems.paper_constants.linear import printed_constants
from sabounds.problems.paper_constants.lyapunov import LyapunovNorm
from sabounds.problems.paper_constants.off_policy import noise_bound
from tests.theory.test_golden import assert_agree, cases, values_of


def close(expected):
    return pytest.approx(np.array(expected), rel=1e-8, abs=1e-12)


def derived(problem):
    return {found.name: float(found.value) for found in sb.inspect(problem).constants}


def mdp_of(inputs):
    return sb.MDP.from_arrays(inputs["P"], inputs["R"], axes="sas")


@pytest.mark.parametrize(
    ("case", "variant"), cases("additive", ("printed", "corrected", "tight"), "q_learning")
)
def test_q_learning(case, variant):
    inputs = {name: value for name, value in case["inputs"].items() if name not in ("points", "eps")}
    if variant == "printed":
        del inputs["width"]
    for index, point in enumerate(case[variant]["points"]):
        found = values_of("3.3", variant, k=point["k"], K=point["K"], **inputs)
        assert_agree(found, case["derived"] | case[variant]["constants"])
        assert_agree(found, {name: point[name] for name in ("maximal", "ville")})
        name, key = ("display", "theorem_3_3_printed") if variant == "printed" else ("closed_form",) * 2
        assert_agree(found, {name: case[key][index]})


@pytest.mark.parametrize(
    ("case", "variant"), cases("additive", ["all"], "linear_sa") + cases("additive", ["all"], "linear_td")
)
def test_linear(case, variant):
    inputs, golden = case["inputs"], case["out"]
    if "A" in inputs:
        problem = sb.Linear(matrices=inputs["A"], vectors=inputs["b"], probabilities=inputs["prob"])
    else:
        problem = sb.TD(
            mdp_of(inputs), discount=inputs["discount"], policy=inputs["policy"], features=inputs["phi"]
        )
        assert problem.state_probabilities == close(inputs["kappa"])
    norm, found = LyapunovNorm(problem), derived(problem)
    assert (norm.P, problem.solution) == (close(golden["P"]), close(golden["x_star"]))
    assert [found[name] for name in ("beta", "contraction", "noise")] == close(
        [golden[name] for name in ("beta", "gamma_exact", "sigma_exact")]
    )
    assert list(map(float, printed_constants(norm))) == close(
        [golden["gamma_printed"], golden["sigma_printed"]]
    )
    sizes = dict(zip(("A_max", "b_max"), norm.sizes, strict=True))
    sizes |= {"p_min": norm.p_min, "p_max": norm.p_max, "lambda_max": 0.5 / golden["beta"]}
    for form in ("printed", "corrected"):
        values = values_of("2.4", form, **sizes)
        assert [float(values["gamma"]), float(values["sigma"])] == close(
            [golden[f"gamma_{form}"], golden[f"sigma_{form}"]]
        )


@pytest.mark.parametrize(("case", "variant"), cases("additive", ["all"], "off_policy"))
def test_off_policy(case, variant):
    inputs, golden = case["inputs"], case["out"]
    problem = sb.OffPolicyTD(
        mdp_of(inputs),
        discount=inputs["discount"],
        target=inputs["pi"],
        behavior=inputs["pi_b"],
        lookahead=inputs["n"],
        variant=inputs["method"],
        lambda_=inputs.get("lam"),
        c_bar=inputs.get("c_bar"),
        rho_bar=inputs.get("rho_bar"),
        sampling="stationary",
    )
    found, behavior, c, rho = derived(problem), problem.behavior, problem.c, problem.rho
    by_state = (behavior * [c, rho, abs(problem.target / behavior - rho)]).reshape(3, 2, 2).sum(axis=2)
    closed = values_of(
        "3.1",
        "corrected",
        discount=inputs["discount"],
        n=inputs["n"],
        d_min=problem.pair_probabilities.min(),
        c_min=by_state[0].min(),
        rho_max=by_state[1].max(),
        mismatch=by_state[2].max(),
        q_norm=problem.solution.max(),
        c_top=c.max(),
        rho_top=rho.max(),
        rho_less_c=(rho - c).max(),
        r_max=1,
        drift_norm=abs(problem.mean_matrix).sum(axis=1).max(),
        offset_norm=abs(problem.mean_vector).max(),
    )
    ours = {
        "kappa": problem.draws.state_probabilities,
        "c": c.reshape(2, 2),
        "rho": rho.reshape(2, 2),
        "G": np.eye(4) + problem.mean_matrix,
        "b": -problem.mean_vector,
        "limit": problem.limit,
        "Q_pi": problem.solution,
        "bias": found["bias"],
        "gamma_o": found["contraction"],
        "L_o": found["noise"],
        "bias_bound": float(closed["bias"]),
        "gamma_o_bound": float(closed["gamma"]),
        "L_o_bound": float(closed["sigma"]),
    }
    assert ours == {name: close(value) for name, value in golden.items()}
    assert noise_bound(problem) >= golden["L_o"]
