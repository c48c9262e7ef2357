#!/usr/bin/env python3
"""Times tutti check on one pipeline at 8 and at 512 devices: check_scaling.py TUTTI_BINARY"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

MICROBATCHES = 2000
RUNS = 7
STATE = "(u32[], f32[256])"


def op(name: str, opcode: str, *operands: str, **attributes: Any) -> dict[str, Any]:
    return {"name": name, "op": opcode, "operands": list(operands), **attributes}


def pipeline(stages: int, replicas: int) -> dict[str, Any]:
    """Stage s joins its replicas' all-reduce from trip s on. Validation bounds make the check count the trips."""
    route = {"channel_id": 1, "source_target_pairs": [[stage, stage + 1] for stage in range(stages - 1)],
             "frontend_attributes": {"_xla_send_recv_validation":
                                     "{" + ",".join(f"{{{s},{MICROBATCHES}}}" for s in range(stages - 1)) + "}"}}
    state = [op("state", "parameter", shape=STATE), op("i", "get-tuple-element", "state", index=0)]
    data = op("x", "parameter", shape="f32[256]")
    body = [*state, op("x", "get-tuple-element", "state", index=1),
            op("take", "recv", shape="f32[256]", **route), op("give", "send", "x", **route),
            op("got", "recv-done", "take"), op("given", "send-done", "give"), op("stage", "partition-id"),
            op("is_busy", "compare", "i", "stage", direction="GE"),
            op("y", "conditional", "is_busy", "got", "got", true_computation="work", false_computation="idle"),
            op("one", "constant", shape="u32[]", value=1), op("next", "add", "i", "one"),
            op("new", "tuple", "next", "y")]
    return {"replicas": replicas, "partitions": stages,
            "computations": {"work": [data, op("sum", "all-reduce", "x", reduce="sum")],
                             "idle": [data, op("same", "copy", "x")], "body": body},
            "instructions": [data, op("zero", "constant", shape="u32[]", value=0), op("first", "tuple", "zero", "x"),
                             op("loop", "while", "first", body="body", trip_count=MICROBATCHES)]}


def best_ms(binary: str, program: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "pipeline.json")
        path.write_text(json.dumps(program))
        times = []
        for _ in range(RUNS):
            began = time.perf_counter()
            done = subprocess.run([binary, "check", path, "--format", "json"], capture_output=True, check=True)
            times.append(time.perf_counter() - began)
    if json.loads(done.stdout)["verdict"] != "clean":
        sys.exit(f"expected a clean verdict, found {done.stdout.decode()}")
    return min(times) * 1e3


def main(binary: str) -> None:
    print("| stages | replicas | devices | ms | ratio |\n| ---: | ---: | ---: | ---: | ---: |")
    times = {shape: best_ms(binary, pipeline(*shape)) for shape in [(4, 2), (4, 128), (64, 8), (256, 2)]}
    for (stages, replicas), ms in times.items():
        print(f"| {stages} | {replicas} | {stages * replicas} | {ms:.1f} | {ms / times[4, 2]:.1f}× |")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
