"""With --reproducible, a sum has the same bits on threads and over each transport."""

import json
import random
import struct
import unittest

from launching import JobTest
from support import need

DEVICES, ELEMENTS = 7, 7 * 10001
PROGRAM = {"replicas": DEVICES, "instructions": [
    {"name": "x", "op": "parameter", "shape": f"bf16[{ELEMENTS}]"},
    {"name": "all", "op": "all-reduce", "operands": ["x"], "reduce": "sum"},
    {"name": "share", "op": "reduce-scatter", "operands": ["x"], "reduce": "sum", "dimensions": [0]},
    {"name": "both", "op": "tuple", "operands": ["all", "share"]}]}


class ReproducibleTest(JobTest):
    def sums(self, processes, transport, *options):
        report = self.report(processes, "run", "p.json", "--inputs", "in", "--outputs", "out", "--transport", transport,
                             *options)
        self.assertEqual(report["transports"], [transport] if processes > 1 else [])
        return [(self.folder / "out" / f"{i}.npy").read_bytes() for i in range(2)]

    def test_equal_bits(self):
        (self.folder / "p.json").write_text(json.dumps(PROGRAM))
        rng = random.Random(0)
        values = (rng.gauss(0, 1) * 2**rng.randrange(-12, 12) for _ in range(DEVICES * ELEMENTS))
        self.write_input("<u2", (DEVICES, ELEMENTS), b"".join(struct.pack("<f", value)[2:] for value in values))
        on_threads = self.sums(1, "auto", "--reproducible")
        for processes, transport in (2, "shm"), (3, "tcp"):
            self.assertTrue(self.sums(processes, transport, "--reproducible") == on_threads, transport)
        self.assertTrue(self.sums(1, "auto", "--algorithm", "ring") != on_threads, "the inputs hide the order")


if __name__ == "__main__":
    need("mpirun")
    unittest.main()
