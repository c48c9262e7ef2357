"""Edits saved plans at random. Each must be refused with a message, or be checked and run without a crash. Under the
address sanitizer, this shows that it stays within its own buffers.

TUTTI names the binary. The arguments are the first seed, the count of seeds, and options for tutti run.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from hangs_test import write_program
from optimize_test import DEVICES, Writer
from support import ROOT, TUTTI, seeds

EXAMPLES = ROOT / "examples"
SECTIONS = ["thunks"] * 6 + ["collectives", "transfers", "allocations", "group_sets", "inputs", "outputs", "graphs"]
INFORMATIVE_KEYS = {"name", "time_us", "flops", "effort", "line", "source", "op_name", "bytes_inside", "bytes_between"}
SMALL = 1 << 20
INTERRUPTED = 124  # An edit may make a loop endless.


def tutti(*arguments, seconds=5):
    return subprocess.run(["timeout", "--signal=INT", "--kill-after=60", str(seconds), TUTTI,
                           *arguments], capture_output=True, text=True, errors="replace")


def saved_plans(scratch):
    for seed in range(12):
        write_program(seed, scratch / f"random{seed}.json")
    for seed in range(6):
        program = {"replicas": DEVICES, "instructions": Writer(random.Random(seed)).instructions}
        (scratch / f"optimized{seed}.json").write_text(json.dumps(program))
    for program in sorted(scratch.glob("*.json")) + sorted(EXAMPLES.glob("*.json")):
        planned = tutti("plan", program, "--topology", "host", "--format", "json",
                        *["--optimize"] * program.name.startswith("optimized"))
        if planned.returncode == 0 and not planned.stderr.startswith("error"):
            plan = json.loads(planned.stdout)
            if sum(each["bytes"] for each in plan["allocations"]) < 64 * SMALL:
                yield planned.stdout


def locations(parent):
    """Every value under a list or an object, as its parent and its key."""
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        if key not in INFORMATIVE_KEYS:
            yield parent, key
            if isinstance(parent[key], (dict, list)):
                yield from locations(parent[key])


def edit(plan, generator):
    found = list(locations(plan[generator.choice([name for name in SECTIONS if plan.get(name)])]))
    parent, key = generator.choice(found)
    value = parent[key]
    others = [other[name] for other, name in found if type(other[name]) is type(value) and
              (name == key or isinstance(key, int))]
    if type(value) is int and generator.random() < 0.7:
        parent[key] = generator.choice([0, value + 1, value - 1, value * 2, value // 2, value + 64, SMALL])
    elif generator.random() < 0.2:
        del parent[key]
    else:
        parent[key] = json.loads(json.dumps(generator.choice(others)))


def try_seed(seed, plans, options, path):
    generator = random.Random(seed)
    plan = json.loads(generator.choice(plans))
    for _ in range(generator.randint(1, 2)):
        edit(plan, generator)
    path.write_text(json.dumps(plan))
    checked = tutti("check", path, "--format", "json", seconds=200)
    assert checked.returncode in (0, 1, 2), f"seed {seed}: {checked.stderr}"
    if checked.returncode == 2:
        assert "plan.json" in checked.stderr, f"seed {seed}: {checked.stderr}"
        return "refused"
    ran = tutti("run", path, "--force", "--timeout", "0.2", *options)
    assert ran.returncode in (0, 1, 2, INTERRUPTED), f"seed {seed}: status {ran.returncode}: {ran.stderr}"
    return "ran"


if __name__ == "__main__":
    count = len(seeds())
    with tempfile.TemporaryDirectory() as folder:
        originals = list(saved_plans(Path(folder)))
        outcomes = Counter(try_seed(each, originals, sys.argv[3:], Path(folder, "plan.json")) for each in seeds())
    print(len(originals), "plans:", dict(outcomes))
    assert min(outcomes["refused"], outcomes["ran"]) >= count // 10
