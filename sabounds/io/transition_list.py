"""An MDP from a CSV file with one row per transition."""

from pathlib import Path

import numpy as np

from sabounds.io.cells import truth_values
from sabounds.io.labels import LabelColumn, in_order, label_array
from sabounds.io.table import Converter, column_key, open_table
from sabounds.model.errors import InputError
from sabounds.model.mdp import MDP, TERMINATES
from sabounds.model.mdp_assembly import from_outcomes

_SPELLINGS = {
    "state": "state s from idstatefrom statefrom fromstate source src currentstate stateid idstate s0 obs",
    "action": "action a idaction act actionid",
    "next_state": "nextstate next s' sprime sp s1 snext nexts to idstateto stateto tostate state' statenext "
    "newstate destination dest dst target successor nextstateid nextobs",
    "probability": "probability p prob pr proba probabilities transitionprobability transitionprob",
    "reward": "reward r rewards rew payoff",
    "cost": "cost costs",
    "done": "done dones isdone terminal isterminal terminated isterminated terminates termination "
    "end ends isend final isfinal episodeend",
}
_ROLES = {spelling: role for role, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_UNLISTED = -2


def column_role(name: str) -> str | None:
    """What a column of this name holds: "state", "action", "next_state", "probability", "reward", ..."""
    return _ROLES.get(column_key(name))


def read_transition_list(path: Path) -> MDP:
    with open_table(path, lambda names: len({column_role(name) for name in names} - {None}) >= 2) as table:
        at = _columns(table.header, table.top[0])
        state, action, after = LabelColumn(), LabelColumn(), LabelColumn(may_be_empty=True)
        converters: dict[str, Converter] = {
            "state": state,
            "action": action,
            "next_state": after,
            "done": truth_values,
        }
        read = table.read({column: converters.get(role, table.numbers) for role, column in at.items()})
        columns = {role: read[column] for role, column in at.items()}
        rows = len(columns["state"])
        states, actions = in_order(state.labels), in_order(action.labels or [0])
        state_index = {item: place for place, item in enumerate(states)}
        action_index = {item: place for place, item in enumerate(actions)}
        next_state = after.indices(columns["next_state"], {TERMINATES: TERMINATES} | state_index, _UNLISTED)
        if "done" in columns:
            next_state[columns["done"]] = TERMINATES
        if (next_state == _UNLISTED).any():
            row = int(np.argmax(next_state == _UNLISTED))
            name = str(after.labels[columns["next_state"][row]])
            raise InputError(
                f"line {table.lines[row]}: the next state {name!r} has no rows: check its spelling, "
                "or, if episodes end there, write -1 as the next state or true in a column named done"
            )
        return from_outcomes(
            state=state.indices(columns["state"], state_index, _UNLISTED),
            action=action.indices(columns["action"], action_index, 0)
            if "action" in at
            else np.zeros(rows, int),
            next_state=next_state,
            probability=columns.get("probability", np.ones(rows)),
            reward=columns["reward"] if "reward" in at else -columns["cost"],
            state_labels=label_array(states),
            action_labels=label_array(actions),
            lines=np.asarray(table.lines),
        )


def _columns(header: list[str], first_row: list[str]) -> dict[str, int]:
    at: dict[str, int] = {}
    for column, name in enumerate(header):
        role = column_role(name)
        if role is None:
            if any(word in column_key(name) for word in ("done", "termin", "absorb")):
                raise InputError(f"if the column {name[:40]!r} marks the ends of episodes, name it done")
            continue
        rivals = ("reward", "cost") if role in ("reward", "cost") else (role,)
        for rival in at.keys() & rivals:
            raise InputError(
                f"the columns {header[at[rival]]!r} and {name!r} may both be the {rivals[0]}: rename one"
            )
        at[role] = column
    given = at.keys() | ({"reward"} if "cost" in at else set())
    if missing := [role for role in ("state", "next_state", "reward") if role not in given]:
        raise InputError(
            f"no column for {' or '.join(missing)} in the header {','.join(header or first_row)[:100]!r}: "
            "name the columns state, action, next_state, probability and reward, in any order"
        )
    return at
