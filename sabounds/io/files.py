"""Opening and writing users' files, with errors that name the file."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, TypeAlias

from sabounds.model.errors import InputError

MAX_TEXT_BYTES = 100_000_000

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def reading(path: Path, max_bytes: int) -> Iterator[None]:
    """Check that `path` is a file of at most `max_bytes`, and put its name on the errors raised inside."""
    try:
        if "\0" in str(path):
            raise InputError("a file name cannot hold a NUL character")
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("this is not a regular file")
        if status.st_size > max_bytes:
            raise InputError(f"the file has {status.st_size:,} bytes, above the limit of {max_bytes:,}")
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text: save it again with the UTF-8 encoding") from None
    except UnicodeEncodeError:
        raise InputError(f"{path!a}: this name cannot be written in the locale's encoding") from None
    except OSError as error:
        raise InputError(f"cannot read {str(path)[:300]}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def open_text(path: Path, max_bytes: int) -> Iterator[TextIO]:
    """`reading`, with the file open as UTF-8 text."""
    with reading(path, max_bytes), path.open(encoding="utf-8-sig") as stream:
        yield stream


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    with open_text(path, max_bytes) as stream:
        return stream.read()


def check_writable(path: PathLike) -> None:
    """Refuse the usual slips in a file's name, before the work that it is to hold."""
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"cannot write {path}: its folder does not exist")
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder, so add a file name")


def write_text(path: PathLike, text: str, *, overwrite: bool = True) -> None:
    write_bytes(path, text.encode(), overwrite=overwrite)


def write_bytes(path: PathLike, data: bytes, *, overwrite: bool = True) -> None:
    """Write the whole file or nothing."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".sabounds-{secrets.token_hex(8)}.tmp"
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():  # Such as /dev/null, which must stay.
            Path(path).write_bytes(data)
            return
        draft.write_bytes(data)
        if not overwrite:
            target.touch(exist_ok=False)
        elif target.is_file():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
