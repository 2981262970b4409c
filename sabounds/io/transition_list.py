"""An MDP from a CSV file with one row per transition."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sabounds.io.labels import LabelColumn, in_order, label_array
from sabounds.io.table import CellError, Converter, column_key, number, open_table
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
_TRUTH = {
    "true": True,
    "t": True,
    "yes": True,
    "y": True,
    "false": False,
    "f": False,
    "no": False,
    "n": False,
}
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
            "done": _truth,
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
            name = after.labels[columns["next_state"][np.argmax(next_state == _UNLISTED)]]
            raise InputError(
                f"the next state {str(name)!r} has no rows of its own: add them, or, if episodes end there, "
                "write -1 as the next state or true in a column named done"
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


def _truth(cells: Sequence[str]) -> NDArray[Any]:
    meaning = {}
    for cell in dict.fromkeys(cells):
        meaning[cell] = _TRUTH.get(cell.strip().lower(), number(cell) if cell.strip() else False)
        if meaning[cell] not in (0, 1):
            raise CellError(cell, "must be true or false, or 1 or 0")
    return np.array([meaning[cell] for cell in cells], dtype=bool)
