"""Every bound has an exact or a simulated check. A new one fails here until it is given one."""

import re
from pathlib import Path

import pytest

import sabounds as sb
from sabounds.bounds.listing import all_methods
from sabounds.theory.catalogue import entries

LAWS, PAPER, SHARP = "theory/test_exact_laws.py", "bounds/test_paper.py", "bounds/test_sharp_sequences.py"
TALK = "theory/test_talk.py"
THEOREMS = {
    "prop-2.1": (LAWS, "test_the_worst_path_is_covered_and_nearly_attained"),
    "2.1": (LAWS, "test_multiplicative_bounds_hold_in_simulation"),
    "cor-2.1.1": (LAWS, "test_multiplicative_bounds_hold_in_simulation"),
    "cor-2.1.2": (LAWS, "test_tail_bounds_leave_room_for_the_rare_path"),
    "cor-2.1.3": (
        "theory/test_manipulation.py",
        "test_the_lambert_sample_size_is_sufficient_and_nearly_least",
    ),
    "2.1'": (LAWS, "test_multiplicative_bounds_hold_in_simulation"),
    "bootstrap": (LAWS, "test_multiplicative_bounds_hold_in_simulation"),
    "2.1-sup": (PAPER, "test_the_multiplicative_supremum_covers_every_later_step"),
    "bootstrap-sup": (PAPER, "test_the_multiplicative_supremum_covers_every_later_step"),
    "prop-2.2": (LAWS, "test_tail_bounds_leave_room_for_the_rare_path"),
    "2.2": (LAWS, "test_the_rare_path_has_the_limiting_tail_exponent"),
    "2.3": (LAWS, "test_additive_bounds_hold_for_the_exact_gaussian_law"),
    "prop-2.3": (LAWS, "test_additive_bounds_hold_for_the_exact_gaussian_law"),
    "cor-2.3.1": (LAWS, "test_additive_bounds_hold_for_the_exact_gaussian_law"),
    "2.3-sup": (PAPER, "test_the_additive_supremum_covers_every_later_step"),
    "2.4": (LAWS, "test_theorem_2_4_covers_the_exact_constants_but_not_as_printed"),
    "3.1": (LAWS, "test_theorem_3_1_covers_the_exact_constants"),
    "3.2": (LAWS, "test_theorem_3_2_covers_the_exact_constants"),
    "3.3": (LAWS, "test_theorem_3_3_holds_in_simulation_and_its_closed_form_covers_the_tight_bound"),
    "assumption-2.3'": (LAWS, "test_lipschitz_operators_need_twice_the_printed_noise"),
    "norms": (PAPER, "test_the_norm_constants_are_attained"),
    "noise": (PAPER, "test_the_sup_norm_noise_constant_against_the_exact_gaussian_integral"),
    "sharp-A1": (SHARP, "test_the_radius_holds_for_the_exact_chi_square_law"),
    "sharp-G1": ("bounds/test_sharp_adversaries.py", "test_no_adversary_in_one_dimension_beats_the_bound"),
    "sharp-B1": ("bounds/test_sharp_adversaries.py", "test_adapted_noise_in_several_dimensions"),
    "sharp-M": (SHARP, "test_moments_hold_for_the_exact_chi_square_law"),
    "sharp-T": (SHARP, "test_the_closure_bounds_the_sum_of_single_step_tails"),
    "rl-Q": ("bounds/test_model_free.py", "test_the_accumulated_noise_of_any_mdp"),
    "rl-TD": ("bounds/test_model_free.py", "test_the_class_constants_of_linear_td_cover_a_member"),
    "rl-T": ("bounds/test_model_free.py", "test_the_infinite_horizon_against_the_exact_law"),
    "talk-constant": (TALK, "test_both_closed_forms_are_above_the_exact_mean_square"),
    "talk-falling": (TALK, "test_both_closed_forms_are_above_the_exact_mean_square"),
    "talk-moments": (TALK, "test_both_closed_forms_are_above_the_exact_mean_square"),
    "talk-sup": (TALK, "test_the_sup_norm_bound_is_above_an_exact_mean_square"),
    "talk-tail": (TALK, "test_the_tail_has_two_regimes"),
    "talk-rise": (TALK, "test_the_example_rises_and_then_falls"),
}
HYPOTHESES = {"assumption-2.1", "assumption-2.2", "assumption-2.3", "assumption-2.4"}

# The example on which `verify_all` simulates each method, and the stepsize and steps that it uses.
METHODS = {
    ("additive", "8/(k+2000)", 20_000): ["sharp", "paper-additive", "tight-additive"],
    ("p3", "3/(k+500)", 20_000): ["paper-multiplicative", "raw-bootstrap"],
    ("q1_forest", "100/(k+5000)", 20_000): ["known-model", "model-free", "visit-counts"],
    ("t1_ring", "20/(k+2000)", 20_000): ["known-linear-model"],
    ("td_trajectory", "20/(k+20000)", 20_000): ["poisson-moments", "moment-tail", "mixing-moments"],
}


def test_every_theorem_of_the_catalogue_names_its_check():
    assert {entry.id for entry in entries()} == THEOREMS.keys() | HYPOTHESES
    for file, test in THEOREMS.values():
        assert re.search(
            rf"^def {test}\(", (Path(__file__).parents[1] / file).read_text(encoding="utf-8"), re.M
        ), test


def test_every_method_that_gives_a_guarantee_is_simulated():
    guaranteed = {method.name for method in all_methods() if method.family != "paper-printed"}
    assert guaranteed == {name for names in METHODS.values() for name in names}


@pytest.mark.parametrize(("example", "stepsize", "steps"), METHODS)
def test_no_method_is_violated(example, stepsize, steps):
    """Each of these checks has a false-alarm rate of 1e-6."""
    run = {"stepsize": stepsize, "steps": steps, "paths": 512}
    found = sb.verify_all(sb.load(f"example:{example}"), accuracy=0.1, delta=0.01, **run)
    assert {name.split(",")[0] for name in found.checks} >= set(METHODS[example, stepsize, steps])
    assert "violated" not in found.verdicts.values() and "consistent" in found.verdicts.values()
