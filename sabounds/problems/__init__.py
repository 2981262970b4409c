"""One module per algorithm: its assumptions, its solution and its noise."""
