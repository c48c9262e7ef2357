"""replay_dumps_test.py FOLDER: the communication of two real training steps replays in 8 GiB of address space."""

import resource
import subprocess
import sys
from pathlib import Path

from support import TUTTI

resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
for pattern, options in [("gpu_mixtral*", []), ("gpu_gfx950*", ["--scale-bytes", "0.2", "--max-trips", "1"])]:
    dump, = Path(sys.argv[1]).glob(pattern)
    said = subprocess.check_output([TUTTI, "run", dump, "--compute", "skip", *options], text=True)
    assert said.startswith("replayed "), said
