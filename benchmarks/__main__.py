"""Runs each group in a process of its own, and prints the table as Markdown."""

import subprocess
import sys
import warnings

from benchmarks.groups import GROUPS

if len(sys.argv) == 2:
    warnings.simplefilter("ignore")
    for row in GROUPS[sys.argv[1]]():
        print(row, flush=True)
else:
    print("| Job | musiclib | Peer | As fast | Note |\n|---|---|---|---|---|", flush=True)
    for name in sys.argv[1:] or GROUPS:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
