"""The tutti command under mpirun, on one host."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from launching import FOREVER, TIMEOUT_SECONDS, JobTest
from support import TUTTI, need


def listeners_of(pid):
    """Its listening TCP sockets, as the kernel spells their addresses."""
    files = {os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in files]


class LauncherTest(JobTest):
    def test_process_0_writes_all_rows(self):
        for transport, processes, devices in [("shm", 2, 5), ("tcp", 3, 7), ("tcp", 4, 2)]:
            report = self.report(processes, *self.write_ring(devices, 300000), "--transport", transport)
            self.assertEqual(report["transports"], [transport])
            self.check_ring(devices, 300000)

    def test_the_example_of_a_communicator(self):
        done = self.launch("-n", 4, Path(os.environ["TUTTI_TESTS"], "communicator"))
        self.assertEqual(done.stdout, "ranks: 4, mean: 2.5, from the last rank: 3\n")

    def test_combined_collectives_cross_processes(self):
        kinds = {"all-reduce": {"reduce": "sum"}, "all-gather": {"dimensions": [0]}, "all-to-all": {"dimensions": [0]},
                 "reduce-scatter": {"reduce": "sum", "dimensions": [0]}, "collective-broadcast": {},
                 "collective-reduce": {"reduce": "max"},
                 "collective-permute": {"source_target_pairs": [[0, 2], [2, 1]]}}
        inputs = [{"name": f"x{size}", "op": "parameter", "shape": f"s32[{size}]"} for size in (3, 12, 51)]
        results = [{"name": f"{op}.{x['name']}", "op": op, "operands": [x["name"]], **attributes}
                   for x in inputs for op, attributes in kinds.items()]
        root = {"name": "all", "op": "tuple", "operands": [each["name"] for each in results]}
        (self.folder / "p.json").write_text(json.dumps({"replicas": 3, "instructions": [*inputs, *results, root]}))

        def outputs(name, *options):
            done = self.launch("-n", 2, TUTTI, "run", "p.json", "--topology", "h100", "--outputs", name, *options)
            return done.stdout, [(self.folder / name / f"{i}.npy").read_bytes() for i in range(len(results))]
        expected = outputs("plain")[1]
        for backend, transport in [("host", "shm"), ("host", "tcp"), ("simt", "shm")]:
            printed, found = outputs(backend + transport, "--optimize", "--backend", backend, "--transport", transport,
                                     *["--backend-option", "gpus=4"] * (backend == "simt"))
            self.assertRegex(printed, f"ran {len(kinds)} collectives .* over {transport}")
            self.assertEqual(found, expected)

    def test_only_process_0_prints(self):
        done = self.launch("-n", 3, TUTTI, *self.write_ring(4, 4)[:-2], "--transport", "tcp", "--algorithm", "ring",
                           "--protocol", "ll", "--verbose", "--trace", "trace.json")
        self.assertRegex(done.stdout,
                         r"\Aran 2 collectives on 4 host devices in .*, with 3 processes over tcp\n"
                         r"output 0: s32\[4\]; device 0 has \{28, 28, 28, 28\}, and 3 of the others differ\n\Z")
        self.assertEqual(done.stderr.count("simple is used instead of ll"), 1)
        self.assertIn("device 0, of process 0; tcp to 3\ndevice 1, of process 0; tcp to 2\n"
                      "device 2, of process 1; tcp to 1, 3\n", done.stderr)
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        self.assertEqual(len({event["pid"] for event in events if event["name"] == "total"}), 4)

    def test_a_plan_is_printed_once(self):
        plan = self.launch("-n", 2, TUTTI, "plan", *self.write_ring(2, 1)[1:4], "--format", "json").stdout
        self.assertEqual(json.loads(plan)["replicas"], 2)

    def test_bench_has_a_rank_for_each_process(self):
        for op, transport in [("all-reduce", "auto"), ("ragged-all-to-all", "tcp")]:
            report = self.report(3, "bench", op, "--max-bytes", "1M", "--factor", 32, "--batch-ms", 1,
                                 "--transport", transport)
            self.assertEqual((report["ranks"], report["transports"]), (3, [transport.replace("auto", "shm")]))
            self.assertEqual([row["wrong"] for row in report["rows"]], [0, 0, 0])

    def test_gpus_use_ipc_or_the_proxy(self):
        for transport, link, is_relayed in [("shm", "xgmi", False), ("shm", "none", True), ("tcp", "xgmi", True)]:
            done = self.launch("-n", 2, TUTTI, *self.write_ring(4, 500), "--backend", "simt", "--protocol", "ll",
                               "--backend-option", f"link={link}", "--transport", transport, "--format", "json")
            self.assertEqual(json.loads(done.stdout)["transports"], [transport])
            self.assertEqual("simple is used instead of ll" in done.stderr, is_relayed)
            self.check_ring(4, 500)
        done = self.launch("-n", 2, TUTTI, *self.write_ring(4, 1), "--backend", "simt", "--backend-option", "gpus=1",
                           status=1)
        self.assertIn("each device needs a GPU of its own", done.stderr)

    def test_another_plan_is_named(self):
        same = [TUTTI, *self.write_ring(3, 1), "--algorithm"]
        done = self.launch("-n", 2, *same, "ring", ":", "-n", 1, *same, "tree", status=2)
        self.assertRegex(done.stderr, r"process 2 \(pid \d+ on \S+\) has a different plan from process 0")
        self.assertIn("process 2 has --algorithm tree, but process 0 has --algorithm ring", done.stderr)

    def test_options_that_differ_are_named(self):
        run, bench = [TUTTI, *self.write_ring(2, 1)[:4]], [TUTTI, "bench", "all-reduce"]
        for first, second, message in [
            ([*run, "--inputs", "in"], run, "process 1 has no --inputs, but process 0 has --inputs;"),
            ([*run, "--outputs", "a"], [*run, "--outputs", "b"], "1 has --outputs b, but process 0 has --outputs a;"),
            (run, [*run, "--outputs", "b"], "process 1 has --outputs b, but process 0 has no --outputs;"),
            (run, [*run, "--trace", "t"], "process 1 has --trace t,"),
            (run, [*run, "--repeat", 2], "process 1 has --repeat 2,"),
            (run, [*run, "--force"], "process 1 has --force,"),
            (run, [*run, "--compute", "skip"], "process 1 has --compute skip,"),
            (run, [*run, "--format", "json"], "process 1 has --format json,"),
            (run, [*run, "--transport", "tcp"], "processes 0 and 1 differ in their transports (--transport)"),
            (run, bench, "process 1 has tutti bench all-reduce, but process 0 has tutti run;"),
            (bench, [*bench, "--max-bytes", "1K"], "process 1 has --max-bytes 1K,"),
        ]:
            self.assertIn(message, self.launch("-n", 1, *first, ":", "-n", 1, *second, status=2).stderr)
        self.assertEqual([path.name for path in self.folder.glob("[abt]")], [])
        self.launch("-n", 1, *run, ":", "-n", 1, *run, "--timeout", 200, "--verbose", "--repeat", 1)

    def test_copies_of_the_inputs_must_be_equal(self):
        run = [TUTTI, *self.write_ring(3, 4)]
        shutil.copytree(self.folder / "in", self.folder / "copy")
        line = ["-n", 1, *run, "--inputs", "copy", ":", "-n", 2, *run]
        self.launch(*line)
        self.check_ring(3, 4)
        stale = self.folder / "copy" / "0.npy"
        stale.write_bytes(stale.read_bytes()[:-1] + b"\1")
        self.assertIn("--inputs: 0.npy of process 0 differs from that of process 1",
                      self.launch(*line, status=2).stderr)
        self.assertEqual(list(self.folder.glob("out/*")), [])

    def test_a_low_limit_on_open_files_is_named(self):
        """The last limit suffices, though it is less than the connections that a process could be watching."""
        for transport in "shm", "tcp":
            for limit in 4, 7, *range(9, 16), 18, 48:
                done = subprocess.run(
                    [*self.launcher, "-n", "3", "sh", "-c", f'ulimit -n {limit}; exec "$@"', "sh", TUTTI,
                     *map(str, self.write_ring(3, 1)), "--transport", transport],
                    cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
                if done.returncode == 0 or limit == 48:
                    self.check_ring(3, 1)
                else:
                    self.assertIn(f"too many open files for the limit of {limit}; raise ulimit -n", done.stderr)

    def test_bad_options(self):
        for options, message in [(["--transport", "tpc"], 'transport "tpc"'),
                                 (["--transport-option", "slot_bytes=1"], "slot_bytes: expected a multiple of 256"),
                                 (["--interface", "no0"], 'no network interface matches "no0"; this host has lo')]:
            self.assertIn(message, self.launch("-n", 2, TUTTI, *self.write_ring(2, 1), *options, status=2).stderr)

    def test_other_launchers_are_refused(self):
        done = subprocess.run([TUTTI, *map(str, self.write_ring(2, 1))], cwd=self.folder, capture_output=True,
                              text=True, env=os.environ | {"SLURM_STEP_NUM_TASKS": "2"}, timeout=TIMEOUT_SECONDS)
        self.assertEqual(done.returncode, 1)
        self.assertIn("srun --mpi=pmix", done.stderr)

    def test_a_killed_process(self):
        self.assertIn("shm to", self.start_wrapped(3, *self.write_ring(3, 1000), *FOREVER))
        pid = self.await_text("pid1").strip()
        self.assertNotIn("/dev/shm", Path(f"/proc/{pid}/maps").read_text())
        self.signal_rank(1, signal.SIGKILL)
        for rank in 0, 2:
            self.assert_fails(rank, rf"process 1 \(pid {pid} on \S+\) has died")

    def test_a_stopped_process(self):
        printed = self.start_wrapped(3, *self.write_ring(3, 1000), *FOREVER, "--timeout", 3, "--transport", "tcp")
        self.assertIn("tcp to", printed)
        self.signal_rank(2, signal.SIGSTOP)
        try:
            for rank in 0, 1:
                self.assert_fails(rank, r"process 2 \(pid \d+ on \S+\) has been silent for 2.2 s"
                                        r".* was in \w+ \(.*line \d+ of")
        finally:
            self.signal_rank(2, signal.SIGCONT)
        self.assert_fails(2, "declared this process lost|no progress")

    def test_sigint_ends_all(self):
        self.assertIn("shm to", self.start_wrapped(3, *self.write_ring(3, 1000), *FOREVER))
        self.signal_rank(1, signal.SIGINT)
        self.assert_fails(1, "interrupted by SIGINT")
        for rank in 0, 2:
            self.assert_fails(rank, r"process 1 \(pid .*the run was aborted")

    def test_strangers_do_not_disturb_a_run(self):
        self.assertIn("tcp to", self.start_wrapped(2, *self.write_ring(2, 1000), *FOREVER, "--transport", "tcp"))
        (address,) = listeners_of(self.await_text("pid0").strip())
        self.assertRegex(address, "^0100007F:")
        endpoint = ("127.0.0.1", int(address[9:], 16))
        with socket.create_connection(endpoint), socket.create_connection(endpoint, TIMEOUT_SECONDS) as noisy:
            noisy.sendall(bytes(range(16)))
            self.assertEqual(noisy.recv(1), b"")
            self.assertEqual(list(self.folder.glob("status*")), [])
            self.signal_rank(0, signal.SIGINT)
            self.assert_fails(0, "interrupted by SIGINT")
        self.assertEqual(re.findall("has died|malformed|broke", self.await_text("err0")), [])


if __name__ == "__main__":
    need("mpirun")
    unittest.main()
