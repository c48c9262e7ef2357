"""corpus_test.py CORPUS PROCESSES TRANSPORT BACKEND FOLDER...

The corpus's own checker, with every run under mpirun.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from launching import LAUNCHER_FOLDER, MPIRUN
from support import TUTTI, need

corpus, processes, transport, backend, *folders = sys.argv[1:]
need("mpirun")
with tempfile.TemporaryDirectory() as scratch:
    wrapper, log = Path(scratch, "tutti"), Path(scratch, "reports")
    wrapper.write_text(f'#!/bin/sh\n[ "$1" = run ] || exec {shlex.quote(TUTTI)} "$@"\n'
                       f'export {LAUNCHER_FOLDER}="$(mktemp -d -p {shlex.quote(scratch)})"\n'
                       f'exec {shlex.join([*MPIRUN, "-n", processes, TUTTI])} "$@" >>{shlex.quote(str(log))}\n')
    wrapper.chmod(0o755)
    subprocess.run([sys.executable, "-B", Path(corpus, "check.py"), wrapper, *(Path(corpus, each) for each in folders),
                    "--form", "hlo", "--", "--transport", transport, "--backend", backend, "--format", "json"],
                   check=True)
    reports = json.loads("[" + log.read_text().replace("}\n{", "},{") + "]")
assert {(report["processes"], report["backend"]) for report in reports} == {(int(processes), backend)}
used = [report["transports"] for report in reports if report["transports"]]  # Some groups stay within a process.
assert used == [[transport]] * len(used) and 2 * len(used) > len(reports), used
print(f"{len(used)} of {len(reports)} runs used {transport}, and the rest no transport")
