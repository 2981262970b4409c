"""A verification as a picture file, or as one self-contained web page."""

import base64
import html
import io
from pathlib import Path

from matplotlib.figure import Figure

from sabounds.io.files import PathLike, check_writable, write_bytes
from sabounds.model.errors import InputError
from sabounds.plots._axes import SIZE
from sabounds.plots._paths import paths
from sabounds.verification.result import Verification
from sabounds.verification.side_by_side import SideBySide

_FORMATS = ("png", "svg", "pdf")
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 52rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
h1 {{ font-size: 1.5rem }}
th {{ padding: 0.15rem 1rem 0.15rem 0; white-space: nowrap }}
img {{ max-width: 100% }}
footer {{ color: #555; border-top: 1px solid #ccc; margin-top: 1rem }}
</style>
<h1>{title}</h1>
{body}
<footer><p>Made by sabounds. Simulation is statistical evidence, never proof.</p></footer>
</html>
"""


def check_picture_path(path: PathLike) -> str:
    """The picture's format. Called before a long run too, so that a slip in the name does not waste it."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _FORMATS:
        raise InputError(
            f"cannot tell the format of the plot {str(path)[:80]!r}: end it in .png, .svg or .pdf"
        )
    check_writable(path)
    return suffix


def _picture(result: Verification | SideBySide, suffix: str) -> bytes:
    checks = result.checks if isinstance(result, SideBySide) else {"": result}
    figure = Figure(figsize=(SIZE[0], SIZE[1] * len(checks)), dpi=150, layout="constrained")
    for row, (name, check) in enumerate(checks.items(), 1):
        ax = paths(check, ax=figure.add_subplot(len(checks), 1, row))
        if isinstance(result, SideBySide):
            ax.title.set_text(f"{name}: {result.verdicts[name]}")
    figure.savefig(stream := io.BytesIO(), format=suffix)
    return stream.getvalue()


def write_picture(result: Verification | SideBySide, path: PathLike) -> None:
    write_bytes(path, _picture(result, check_picture_path(path)))


def write_page(result: Verification | SideBySide, path: PathLike, *, name: str) -> None:
    """The verdict, its evidence and the picture. `name` is what the problem is called."""
    source = "data:image/png;base64," + base64.b64encode(_picture(result, "png")).decode()
    picture = (
        f'<img src="{source}" alt="Simulated errors against the step, with the radius that was checked">'
    )
    page = _PAGE.format(title=html.escape(f"{name}: {result.verdict}"), body=result.report().html() + picture)
    write_bytes(path, page.encode(errors="replace"))
