"""An MDP from a NumPy `.npz` archive. Nothing is unpickled, and sizes are checked before unpacking."""

import math
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from sabounds.io.files import reading
from sabounds.model.errors import InputError
from sabounds.model.inputs import real
from sabounds.model.mdp import MDP
from sabounds.model.mdp_assembly import MAX_TRANSITIONS

MAX_ARCHIVE_BYTES = 4_000_000_000
"""For the file, and for each of its arrays once unpacked."""


def read_npz(path: Path, *, axes: str | None, transitions: str, rewards: str) -> MDP:
    with reading(path, MAX_ARCHIVE_BYTES):
        arrays = _arrays(path, {"transitions": transitions, "rewards": rewards})
        for name in arrays.keys() & {"axes", "discount"}:
            if arrays[name].size != 1:
                raise InputError(f"the array {name} must be a single value")
        mdp = MDP.from_arrays(
            arrays[transitions],
            arrays[rewards],
            axes=axes or (str(arrays["axes"].item()) if "axes" in arrays else None),
            s_indices=arrays.get("s_indices"),
            a_indices=arrays.get("a_indices"),
        )
        discount = real("discount", arrays["discount"].flat[0]) if "discount" in arrays else None
        return replace(mdp, discount=discount)


def _arrays(path: Path, required: dict[str, str]) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
            held = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
            for key, name in required.items():
                if name not in held:
                    raise InputError(
                        f"there is no array {name[:40]!r}, only {', '.join(held)[:200] or 'other files'}: "
                        f'say which one to use with {key} = "NAME"'
                    )
            wanted = {*required.values(), "s_indices", "a_indices", "axes", "discount"}
            return {name: _array(archive, name) for name in held if name in wanted}
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception as error:  # zipfile, its codecs and NumPy's header parser each have their own errors.
        raise InputError(f"this is not an intact archive from numpy.savez ({str(error)[:100]})") from None


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    member = archive.getinfo(f"{name}.npy")
    with archive.open(member) as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
            stream
        )
    if dtype.hasobject:
        raise InputError(
            f"the array {name} holds pickled objects, which are never loaded: save plain numbers"
        )
    entries = math.prod(shape)
    if entries > MAX_TRANSITIONS or entries * dtype.itemsize > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"the array {name} has shape {shape}, above the limit of {MAX_TRANSITIONS:,} entries "
            f"and {MAX_ARCHIVE_BYTES:,} bytes"
        )
    if entries * dtype.itemsize > member.file_size:
        raise InputError(f"the array {name} is cut short: save the archive again")
    with archive.open(member) as stream:
        return npy.read_array(stream, allow_pickle=False)
