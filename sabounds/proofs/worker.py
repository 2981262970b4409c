"""The engines run in a process of their own, because only killing it can stop z3, FLINT or SymPy for sure.

It is started as a plain command, not by multiprocessing, so notebooks and unguarded scripts work. Only the
checker's own terms cross the pipe.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from sabounds.model.errors import SaboundsError
from sabounds.proofs.task import Outcome, Status, Task

_BITS = 256
_GRACE_SECONDS = 5
_RECURSION_LIMIT = 5000
# Each z3 query takes megabytes. If glibc hands them back each time, page faults cost a tenth of an audit.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
_COMMAND = "from sabounds.proofs.worker import serve; serve()"


class _Worker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, task: Task, seconds: float) -> Outcome:
        """The last outcome that the engines reached within the time."""
        with self._lock:
            outcome, late = Outcome(Status.UNKNOWN, "undecided"), threading.Event()
            process = self._running()

            def interrupt() -> None:
                late.set()
                process.kill()

            timer = threading.Timer(seconds, interrupt)
            finished = False
            try:
                timer.start()
                _send(process.stdin, (task, seconds))
                while (message := _receive(process.stdout)) is not None:
                    outcome = message
                finished = True
                return outcome
            except (EOFError, OSError, pickle.UnpicklingError):
                cause = (
                    f"stopped at the time limit of {seconds:g} s" if late.is_set() else "the engines crashed"
                )
                return replace(outcome, notes=(*outcome.notes, cause))
            finally:
                timer.cancel()
                timer.join()
                if late.is_set() or not finished:
                    self.stop()

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _COMMAND],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**_KEEP_MEMORY, **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            )
            try:
                _receive(self._process.stdout)
            except BaseException as error:
                self.stop()
                if isinstance(error, EOFError):
                    raise SaboundsError(f"the proof checker could not start {sys.executable}") from None
                raise
        return self._process

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:
                process.kill()

    def forget(self) -> None:
        """A forked child must not talk to its parent's worker."""
        _INHERITED.append(self._process)
        self._lock, self._process = threading.Lock(), None


def _send(pipe: IO[bytes] | None, message: object) -> None:
    assert pipe is not None
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _receive(pipe: IO[bytes] | None) -> Any:
    assert pipe is not None
    return pickle.load(pipe)


_WORKER = _Worker()
_INHERITED: list[object] = []
run = _WORKER.run
atexit.register(_WORKER.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_WORKER.forget)


def serve() -> None:
    """Answer tasks until the pipe closes. None marks readiness, and the end of each answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    import flint

    from sabounds.proofs.engines.decide import decide

    flint.ctx.prec = _BITS
    sys.setrecursionlimit(_RECURSION_LIMIT)
    sys.set_int_max_str_digits(0)
    with open(os.devnull, "w") as silence, suppress(EOFError, BrokenPipeError):
        while True:
            _send(answers, None)
            task, seconds = _receive(sys.stdin.buffer)
            # If the parent dies during a step, this watchdog ends the step.
            faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, file=silence, exit=True)
            with suppress(RecursionError, MemoryError):
                for outcome in decide(task):
                    _send(answers, outcome)
            faulthandler.cancel_dump_traceback_later()
