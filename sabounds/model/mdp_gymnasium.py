"""The MDP behind a Gymnasium toy-text environment: `env.unwrapped.P[state][action]` lists its outcomes."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from sabounds.model.errors import InputError
from sabounds.model.mdp import MDP, TERMINATES
from sabounds.model.mdp_assembly import float_array, from_outcomes

# The methods by which RewardWrapper and ActionWrapper depart from the table.
_REWRITING_HOOKS = ("reward", "action")


def from_gymnasium(env: Any, options: dict[str, Any]) -> MDP:
    if isinstance(env, str):
        with _make(env, options) as made:
            return from_gymnasium(made, {})
    if options:
        raise InputError(f"options such as {next(iter(options))} go with an environment's id, not an object")
    core = getattr(env, "unwrapped", env)
    if not hasattr(core, "P"):
        raise InputError(
            f"{type(core).__name__} has no transition table P: use a toy-text environment such as "
            "FrozenLake-v1, or describe the problem by states, actions and reward_range"
        )
    _refuse_changes_outside_the_table(env, core)
    try:
        return _reachable_part(core.P, getattr(core, "initial_state_distrib", None))
    except InputError:
        raise
    except (LookupError, TypeError, ValueError):
        raise InputError(
            "P[state][action] must list (probability, next state, reward, terminated), "
            "with states and actions numbered from 0"
        ) from None


def _make(name: str, options: dict[str, Any]) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError("Gymnasium is not installed: pip install gymnasium") from None
    if ":" in name:  # Gymnasium would import the module named before the colon.
        raise InputError(f"{name[:60]!r} names a module: make the environment in Python and pass the object")
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(name, **options)
    except Exception as error:  # An environment's constructor may raise anything.
        raise InputError(f"Gymnasium cannot make {name[:60]!r}: {str(error)[:300]}") from None


def _refuse_changes_outside_the_table(env: Any, core: Any) -> None:
    if getattr(core, "fickle_passenger", False):
        raise InputError("Taxi's fickle passenger is not in its transition table: turn fickle_passenger off")
    while env is not core:
        if any(hasattr(type(env), hook) for hook in _REWRITING_HOOKS):
            raise InputError(
                f"the wrapper {type(env).__name__} changes rewards or actions outside the transition table: "
                "pass env.unwrapped for the original problem, or the changed one to MDP.from_arrays"
            )
        env = getattr(env, "env", core)


def _reachable_part(table: Any, initial: Any) -> MDP:
    start = None if initial is None else float_array("initial_state_distrib", initial)
    waiting = list(range(len(table))) if start is None else np.flatnonzero(start).tolist()
    seen, rows = set(waiting), []
    while waiting:
        state = waiting.pop()
        by_action = table[state]
        for action in by_action if isinstance(by_action, dict) else range(len(by_action)):
            for probability, after, reward, terminated in by_action[action] or [(0, state, 0, False)]:
                ends = terminated or probability == 0
                rows.append((state, action, TERMINATES if ends else after, probability, reward))
                if not ends and after not in seen:
                    seen.add(after)
                    waiting.append(after)
    kept = np.array(sorted(seen), dtype=np.int64)
    states, actions, afters, probabilities, rewards = np.array(rows, dtype=float).T
    action_labels, action_index = np.unique(actions.astype(np.int64), return_inverse=True)
    mdp = from_outcomes(
        state=np.asarray(np.searchsorted(kept, states)),
        action=action_index,
        next_state=np.where(afters == TERMINATES, TERMINATES, np.searchsorted(kept, afters)),
        probability=probabilities,
        reward=rewards,
        state_labels=kept,
        action_labels=action_labels,
        start=None if start is None else start[kept],
    )
    return replace(mdp, source_states=len(table))
