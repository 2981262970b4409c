"""The problem files that ship with the package. The one named after each kind is its commented template."""

import tomllib
from pathlib import Path

from sabounds.io.files import read_text, write_text
from sabounds.model.errors import InputError
from sabounds.model.inputs import unknown

FOLDER = Path(__file__).parent.parent / "examples"


def example_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.toml"))


def example_file(name: str) -> Path:
    """The example of that name, or the only one whose name starts so."""
    names = example_names()
    wanted = name.lower().removesuffix(".toml").replace("-", "_")
    found = [wanted] if wanted in names else [other for other in names if other.startswith(wanted)]
    if not found:
        raise InputError(unknown("kind or example", name, names))
    if len(found) > 1:
        raise InputError(f"{name!r} fits several examples: choose from {', '.join(found)}")
    return FOLDER / f"{found[0]}.toml"


def copy_example(source: Path, target: Path) -> list[Path]:
    """Write the example and the data that it names, all or none, over no file. Returns what was written."""
    texts = {target: read_text(source)}
    if target.exists() or target.is_symlink():
        raise InputError(f"{target} exists already: give another file name")
    for value in tomllib.loads(texts[target]).values():
        if isinstance(value, str) and value.endswith(".csv"):
            data, text = target.parent / value, read_text(FOLDER / value)
            if not data.exists():
                texts[data] = text
            elif read_text(data) != text:
                raise InputError(f"{data} exists with other content: move it, or write to another folder")
    written: list[Path] = []
    try:
        for path, text in texts.items():
            write_text(path, text, overwrite=False)
            written.append(path)
    except InputError:
        for path in written:
            path.unlink()
        raise
    return written
