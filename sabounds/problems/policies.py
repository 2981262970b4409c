"""Policies and tables over an MDP. Inside, both are flat, with one entry per state-action pair."""

import numpy as np

from sabounds.model.errors import InputError
from sabounds.model.inputs import choice
from sabounds.model.mdp import MDP
from sabounds.model.mdp_assembly import normalised
from sabounds.problems.arrays import Floats, finite_array, read_only, start_point


def per_state(mdp: MDP, per_pair: Floats) -> Floats:
    """The sum over each state's actions."""
    return np.add.reduceat(per_pair, mdp.pair_start[:-1])


def uniform_policy(mdp: MDP) -> Floats:
    return read_only(1 / np.diff(mdp.pair_start)[mdp.pair_state])


def kept_states(mdp: MDP, table: Floats) -> Floats:
    """The rows of the states that the MDP kept, if `table` has a row for each state of its source."""
    dropped = mdp.source_states != mdp.states and table.shape[:1] == (mdp.source_states,)
    return read_only(table[mdp.state_labels]) if dropped else table


def read_policy(name: str, value: object, mdp: MDP) -> Floats:
    """The probability of each pair's action in its state.

    `value` is "uniform", a (states, actions) table, one row for all states, one action per state, or
    one probability per pair.
    """
    if isinstance(value, str):
        choice(name, value, ["uniform"])
        return uniform_policy(mdp)
    given = finite_array(name, _named_actions(name, value, mdp))
    by_pair = given.shape == (mdp.pairs,)
    if by_pair and mdp.pairs in (mdp.states, mdp.source_states):  # As long as a list of actions.
        by_pair = np.allclose(per_state(mdp, given), 1, atol=0.01)
    flat = given if by_pair else _from_table(name, _table(name, given, mdp), mdp)
    return read_only(normalised(flat, mdp.pair_start, lambda state: f"{name} in {mdp.state_name(state)}"))


def read_pair_start(value: object, mdp: MDP) -> Floats:
    """The first Q-values, from one number, a (states, actions) table, or one number per pair."""
    given = finite_array("start", value)
    if given.ndim == 2 and (table := kept_states(mdp, given)).shape == (mdp.states, mdp.actions):
        return read_only(table[mdp.pair_state, mdp.pair_action])
    return start_point(given, (mdp.pairs,))


def _named_actions(name: str, value: object, mdp: MDP) -> object:
    """A list of action names as a table; anything else as it is."""
    if not (isinstance(value, list | tuple) and value and all(isinstance(item, str) for item in value)):
        return value
    labels = [str(label) for label in mdp.action_labels]
    return np.eye(mdp.actions)[[labels.index(choice(f"action in {name}", item, labels)) for item in value]]


def _table(name: str, given: Floats, mdp: MDP) -> Floats:
    rows = kept_states(mdp, given)
    if rows.shape == (mdp.states, mdp.actions):
        return rows
    one_row = given.shape == (mdp.actions,)
    if rows.shape == (mdp.states,) and (rows == rows.round()).all():
        if one_row and given.sum() == 1 and mdp.actions > 1:
            raise InputError(
                f"{name} could be one action per state or one row of probabilities: give the whole "
                f"({mdp.states}, {mdp.actions}) table"
            )
        numbered = mdp.action_labels.dtype.kind in "iu"
        table = rows[:, None] == (mdp.action_labels if numbered else np.arange(mdp.actions))
        if not table.any(axis=1).all():
            state = int(table.any(axis=1).argmin())
            raise InputError(f"{name} takes action {rows[state]:g} in {mdp.state_name(state)}: there is none")
        return table.astype(float)
    if one_row:
        return np.broadcast_to(given, (mdp.states, mdp.actions))
    raise InputError(
        f'{name} has shape {given.shape}, but must be "uniform", a ({mdp.states}, {mdp.actions}) table of '
        "probabilities, one such row, or one action per state"
    )


def _from_table(name: str, table: Floats, mdp: MDP) -> Floats:
    flat = table[mdp.pair_state, mdp.pair_action]
    lost = np.count_nonzero(table, axis=1) > per_state(mdp, (flat != 0).astype(float))
    if lost.any():
        raise InputError(f"{name} takes an action that {mdp.state_name(int(lost.argmax()))} does not offer")
    return flat
