"""An MDP from any file that holds one."""

from pathlib import Path

from sabounds.io.cassandra import POMDP_REFUSAL, read_cassandra
from sabounds.io.files import PathLike
from sabounds.io.transition_list import read_transition_list
from sabounds.model.errors import InputError
from sabounds.model.mdp import MDP


def load_mdp(
    path: PathLike, *, axes: str | None = None, transitions: str | None = None, rewards: str | None = None
) -> MDP:
    """Read a transition list (.csv, .tsv, .txt), a NumPy archive (.npz) or a Cassandra file (.mdp).

    Parameters
    ----------
    axes, transitions, rewards
        For an archive: its axis order, "sas" or "ass", and the names of its two arrays if they are not
        "transitions" and "rewards".

    Raises
    ------
    InputError
        If the file is missing, malformed, ambiguous or past a limit, or holds a POMDP.
    """
    file = Path(path)
    suffix = file.suffix.lower()
    if suffix == ".npz":
        from sabounds.io.npz import read_npz

        return read_npz(
            file, axes=axes, transitions=transitions or "transitions", rewards=rewards or "rewards"
        )
    if (axes, transitions, rewards) != (None, None, None):
        raise InputError(f"axes, transitions and rewards describe an .npz file, which {file.name} is not")
    if suffix in (".csv", ".tsv", ".txt"):
        return read_transition_list(file)
    if suffix in (".mdp", ".pomdp"):
        return read_cassandra(file)
    if suffix == ".pomdpx":
        raise InputError(f"{file}: {POMDP_REFUSAL}")
    raise InputError(
        f"cannot tell the format of the MDP {file.name[:80]!r}: give a .csv, .npz or .mdp file, "
        'or, in a problem file, "gymnasium:ID"'
    )
