"""Run on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from sabounds.model.errors import InputError


@contextmanager
def dask_executor(address: str | None, *, timeout: float = 5) -> Iterator[Executor | None]:
    """An executor on the Dask scheduler at `address`, or None if there is no address.

    The workers need the same version of sabounds. `timeout` is the wait, in seconds, for the scheduler and
    then for a first worker.
    """
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("the scheduler's address is empty: give one such as tcp://127.0.0.1:8786")
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address[:100]!r} ({error}): check that one runs there"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout)
        except TimeoutError:
            raise InputError(
                f"the Dask scheduler at {address!r} has no workers: start one with `dask worker`"
            ) from None
        with client.get_executor(pure=False) as executor:
            yield executor
