"""A problem as strict JSON, for saved plans: the keys of its problem file, with all data written out."""

import hashlib
import json
from fractions import Fraction
from typing import Any

import numpy as np

from sabounds.io.problem_builder import build
from sabounds.io.schema import KINDS
from sabounds.model.errors import InputError
from sabounds.model.mdp import BLOCK_OUTCOMES, MDP
from sabounds.numeric.text import exact_text
from sabounds.problems.base import Problem

MAX_RECORD_NUMBERS = 200_000

_NUMBERS_PER_OUTCOME = 5


def to_record(problem: Problem) -> dict[str, Any] | None:
    """What `from_record` turns back into exactly this problem; None if it takes too many numbers."""
    keys = _keys(problem)
    if sum(map(_count, keys.values())) > MAX_RECORD_NUMBERS:
        return None
    return {name: _plain(value) for name, value in keys.items()}


def from_record(record: object) -> Problem:
    """The problem of a record, which need not be trusted: it opens no file, and raises only InputError."""
    if not isinstance(record, dict):
        raise InputError("a saved problem must be a JSON object")
    return build(record, None)


def digest(problem: Problem) -> str:
    """The SHA-256 of the problem's numbers. Names of states, actions and columns do not count."""
    keys = _keys(problem)
    if problem.kind == "ridge":
        keys.pop("features", None)
    if mdp := keys.pop("mdp", None):
        for name in (
            "pair_start",
            "pair_action",
            "outcome_start",
            "listed_next_state",
            "probability",
            "reward",
            "start",
        ):
            keys[f"mdp.{name}"] = getattr(mdp, name)
    checksum = hashlib.sha256()
    for name, value in sorted(keys.items()):
        is_array = isinstance(value, np.ndarray)
        checksum.update(json.dumps([name, {"shape": value.shape} if is_array else _plain(value)]).encode())
        for first in range(0, value.size if is_array else 0, BLOCK_OUTCOMES):
            # Adding 0 turns -0.0, which other JSON tools write as 0, into 0.0.
            checksum.update(
                (value.reshape(-1)[first : first + BLOCK_OUTCOMES] + 0.0).astype("<f8", copy=False)
            )
    return checksum.hexdigest()


def _keys(problem: Any) -> dict[str, Any]:
    """The problem's keys. Most are its attributes of the same name."""
    if problem.kind not in KINDS:
        raise InputError(f"a problem of kind {problem.kind!r} cannot be saved")
    fields = KINDS[problem.kind].model_fields
    # Only what the constructor stored: properties of the same name are derived, and may be refused.
    stored = {name: getattr(problem, name) for name in problem.__dataclass_fields__}
    keys = {field.alias or name: stored.get(name) for name, field in fields.items()}
    keys |= _kept_elsewhere(problem)
    return {"kind": problem.kind} | {name: value for name, value in keys.items() if value is not None}


def _kept_elsewhere(problem: Any) -> dict[str, Any]:
    if problem.kind in ("additive", "multiplicative"):
        norm = problem.assumptions.norm
        return vars(problem.assumptions) | {
            "norm": norm.name,
            "dimension": norm.dimension,
            "weights": norm.weights,
        }
    if problem.kind == "ridge":
        return {"data": problem.features, "target": problem.targets, "features": problem.columns}
    if problem.kind == "linear":
        outcomes = {"matrices": problem.matrices, "vectors": problem.vectors}
        if problem.chain is None:
            return outcomes | {"probabilities": problem.probabilities}
        return outcomes | {"transition_matrix": problem.chain.matrix.toarray()}
    if problem.kind == "sgd" or problem.covers == "model":
        return {}
    keys = {"min_probability": problem.min_probability} if problem.kind == "q-learning" else {}
    if problem.mixing is not None:
        keys |= {"mixing_constant": problem.mixing.constant, "mixing_rate": problem.mixing.rate}
    return keys


def _count(value: object) -> int:
    if isinstance(value, MDP):
        return _NUMBERS_PER_OUTCOME * value.outcomes
    if isinstance(value, np.ndarray):
        return value.size
    return len(value) if isinstance(value, tuple) else 1


def _plain(value: object) -> Any:
    if isinstance(value, MDP):
        return _mdp_table(value)
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    # Text, because JSON readers round decimals and large integers.
    if isinstance(value, Fraction) or (type(value) is int and abs(value) > 2**53):
        return exact_text(value)
    return value


def _mdp_table(mdp: MDP) -> dict[str, Any]:
    pair = mdp.outcome_pair
    table = {
        "state": mdp.pair_state[pair],
        "action": mdp.pair_action[pair],
        "next_state": mdp.next_state,
        "probability": mdp.probability,
        "reward": mdp.outcome_reward,
        "state_labels": tuple(mdp.state_labels.tolist()),
        "action_labels": tuple(mdp.action_labels.tolist()),
        "source_states": mdp.source_states,
        "start": mdp.start,
    }
    return {name: _plain(value) for name, value in table.items() if value is not None}
