"""The theorems in SymPy: constants, conditions, statements and errata."""
