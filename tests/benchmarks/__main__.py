"""Run the benchmarks: python tests/benchmarks [NAME ...]. Each prints Markdown tables."""

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
NAMES = sorted(file.stem for file in FOLDER.glob("[a-z]*.py") if '== "__main__"' in file.read_text())

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"unknown benchmark {unknown.pop()!r}: choose from {', '.join(NAMES)}")
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}", flush=True)
    # A process each, so that one's imports and caches do not speed up the next.
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, FOLDER / f"{name}.py"], check=True, env=one_thread)
