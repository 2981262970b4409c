"""One layout for every result: a few sentences, then labelled rows."""

import html
import textwrap
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

_WIDTH = 110


@dataclass(frozen=True)
class Report:
    sentences: tuple[str, ...]
    rows: tuple[tuple[str, str], ...] = ()

    def text(self) -> str:
        lines = [textwrap.fill(sentence, _WIDTH, break_long_words=False) for sentence in self.sentences]
        if self.rows:
            lines.append("")
            width = max(len(label) for label, _ in self.rows)
            for label, value in self.rows:
                lead = f"  {label:<{width}}  "
                lines.append(
                    textwrap.fill(
                        value,
                        _WIDTH,
                        initial_indent=lead,
                        subsequent_indent=" " * len(lead),
                        break_on_hyphens=False,
                    )
                )
        return "\n".join(lines)

    def html(self) -> str:
        sentences = "<br>".join(html.escape(sentence) for sentence in self.sentences)
        left = 'style="text-align:left;vertical-align:top"'
        rows = "".join(
            f"<tr><th {left}>{html.escape(label)}</th><td {left}>{html.escape(value)}</td></tr>"
            for label, value in self.rows
        )
        # MathJax would otherwise typeset dollar signs in a user's labels.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{sentences}</p><table>{rows}</table></div>'


class Result(ABC):
    """Prints well, renders in a notebook and converts to JSON. Subclasses are dataclasses with repr=False."""

    @abstractmethod
    def report(self) -> Report: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints. Numbers that can leave a double's range are decimal strings."""

    def __repr__(self) -> str:
        return self.report().text()

    def _repr_html_(self) -> str:
        return self.report().html()
