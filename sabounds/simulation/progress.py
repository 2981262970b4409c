"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, total: float, *, shown: bool) -> Iterator[Callable[[float], None] | None]:
    """Gives a function that adds work done, or None if not `shown`. The bar is erased at the end."""
    if not shown:
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    visible = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, redirect_stdout=False, disable=not visible) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.advance(task, done)
