"""The paper's theorems as methods: corrected, as printed, and tightened. See docs/proofs/paper.md."""

from sabounds.bounds.paper.additive import PaperAdditive, PrintedAdditive, TightAdditive
from sabounds.bounds.paper.multiplicative import PaperMultiplicative, PrintedMultiplicative, RawBootstrap

METHODS = (
    PaperAdditive,
    PaperMultiplicative,
    PrintedAdditive,
    PrintedMultiplicative,
    TightAdditive,
    RawBootstrap,
)
