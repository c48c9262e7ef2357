"""tutti.jax.Cluster and its search, on XLA's real GPU pipeline."""

import contextlib
import html
import io
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.custom_partitioning import custom_partitioning

import tutti
import tutti.jax
from tutti.jax import Cluster, _compile, _search, _target

WIDTH = 2048


def shaped(mesh, shape, *axes):
    return jax.ShapeDtypeStruct(shape, jnp.bfloat16, sharding=jax.NamedSharding(mesh, jax.P(*axes)))


def make_step(mesh, rows=4096):
    """The product is summed over tp, and the gradient over dp."""
    def step(w, x):
        def loss(w):
            return jnp.tanh(jax.lax.with_sharding_constraint(x @ w, jax.P("dp"))).sum()
        return w - jax.grad(loss)(w)

    w = shaped(mesh, (WIDTH, WIDTH), "tp")
    return jax.jit(step, out_shardings=w.sharding), (w, shaped(mesh, (rows, WIDTH), "dp", "tp"))


def plan_on(cluster, mesh):
    step, shapes = make_step(mesh)
    return cluster.plan(step, *shapes)


def with_partitioner(mesh, partitioning):
    """A step for which XLA calls `partitioning` in the middle of compiling."""
    def partition(mesh, shapes, result):
        partitioning()
        return mesh, jnp.sin, result.sharding, (shapes[0].sharding,)

    function = custom_partitioning(lambda x: jnp.sin(x))
    function.def_partition(partition=partition, sharding_rule="i -> i")
    return jax.jit(function), (shaped(mesh, (64,), "dp"),)


@contextlib.contextmanager
def watched_workers():
    workers, real = [], _compile.Worker
    with mock.patch.object(_compile, "Worker", lambda: workers.append(real()) or workers[-1]):
        yield workers


class Planning(unittest.TestCase):
    def test_a_plan_is_that_of_a_whole_compilation(self):
        cluster = Cluster("h100", devices=16)
        mesh = cluster.mesh(dp=2, tp=8)
        plan = plan_on(cluster, mesh)
        self.assertEqual((plan.mesh, set(plan.axis_totals), plan.library), ({"dp": 2, "tp": 8}, {"dp", "tp"}, "NCCL"))
        self.assertIn("__cublas", plan.hlo)
        step, shapes = make_step(mesh)
        with jax.set_mesh(mesh):
            options = {**_compile.PRODUCTION_OPTIONS, **_target.toolkit_options(), "xla_gpu_autotune_level": 0}
            whole = tutti.plan(step.lower(*shapes).compile(options), "h100")
        self.assertEqual((plan.step_time_us, plan.peak_bytes), (whole.step_time_us, whole.peak_bytes))

        crossed = plan_on(cluster, jax.sharding.Mesh(np.reshape(cluster.devices, (8, 2)).T, ("dp", "tp")))
        groups = {each.axes: each.groups[0] for each in crossed.collectives}
        self.assertEqual(groups, {"tp": tuple(range(0, 16, 2)), "dp": (0, 1)})
        self.assertGreater(crossed.axis_totals["tp"].time_us, plan.axis_totals["tp"].time_us)

    def test_other_gpus_and_counts(self):
        for name, dp, library in ("a100", 3, "NCCL"), ("gb200", 1024, "NCCL"), ("mi300x", 1, "RCCL"):
            cluster = Cluster(name, devices=4 * dp)
            step, shapes = make_step(cluster.mesh(dp=dp, tp=4), rows=3072)
            plan = cluster.plan(step, *shapes)
            self.assertEqual((plan.devices, plan.library), (4 * dp, library))
            self.assertEqual("stands in for ROCm" in str(plan), library == "RCCL")

    def test_the_memory_fraction_sets_xlas_pool(self):
        cluster = Cluster("h100", devices=1, memory_fraction=0.0001)
        self.assertIn(f"device_memory_size: {int(int((80 << 30) * 0.0001) / 0.8)} ", cluster._target.config)
        plan = cluster.plan(lambda x: x @ x, np.zeros((WIDTH, WIDTH), np.float32))
        self.assertFalse(plan.fits)
        self.assertIn("memory", plan.xla_log)

    def test_a_step_beyond_jaxs_default_fraction_is_marked(self):
        def make(mesh):
            return jax.jit(jnp.sin), (shaped(mesh, (17 << 30,), "dp"),)  # 68 GiB with its result.

        ranking = Cluster("h100", devices=1).search(make, ("dp",), progress=False)
        self.assertEqual((ranking.best.fits, ranking[0].peak_bytes), (True, 68 << 30))
        self.assertRegex(str(ranking), r"(?s)1 fit in 76 GiB.* at 0.95\n.*XLA_PYTHON_CLIENT_MEM_FRACTION")
        self.assertNotIn("_lower.py", ranking[0].plan.to_json())
        self.assertIn("JAX uses only 75%", str(ranking[0].plan))
        copy = pickle.loads(pickle.dumps(ranking[0].plan))
        self.assertEqual((copy.fits, copy.hlo), (True, ranking[0].plan.hlo))
        self.assertIsNone(Cluster("h100", 1, memory_fraction=0.75).search(make, ("dp",), progress=False).best)
        with mock.patch.dict(os.environ, XLA_PYTHON_CLIENT_MEM_FRACTION=".9"):
            self.assertEqual(Cluster("h100", devices=1).limit_bytes, 72 << 30)
        with mock.patch.dict(os.environ, XLA_PYTHON_CLIENT_MEM_FRACTION="most"):
            self.assertRaisesRegex(tutti.InvalidError, "MEM_FRACTION: expected a number", Cluster, "h100", 1)

    def test_explicit_axes_callbacks_and_unused_arguments(self):
        def logged(x):
            jax.debug.print("{}", x.sum())
            return x

        def make(mesh, case):
            explicit = jax.make_mesh((2,), ("dp",), devices=list(mesh.devices))
            function = {"explicit": jnp.sum, "callback": logged, "unused": lambda x: ()}[case]
            return function, (shaped(explicit if case == "explicit" else mesh, (64,), "dp"),)

        ranking = Cluster("h100", 2).search(make, ("dp",), choices={"case": ("explicit", "callback", "unused")},
                                            progress=False, workers=1)
        self.assertEqual({row.choice["case"]: list(row.plan.axis_totals) for row in ranking},
                         {"explicit": ["dp"], "callback": ["dp"], "unused": []}, ranking)

    def test_the_users_options_reach_xla(self):
        cluster = Cluster("h100", devices=2, xla_options="--xla_gpu_disable_async_collectives=ALLREDUCE")
        self.assertIn('"is_sync":true', plan_on(cluster, cluster.mesh(dp=2, tp=1)).hlo)
        with self.assertRaisesRegex(tutti.jax.CompileError, "xla_gpu_nonsense"):
            plan_on(Cluster("h100", devices=2, xla_options={"xla_gpu_nonsense": 1}), cluster.mesh(dp=2, tp=1))

    def test_bad_input(self):
        for call, message in [
            (lambda: Cluster("host", 8), "topology of GPUs"),
            (lambda: Cluster("h100", 0), "devices: expected 1"),
            (lambda: Cluster("h100", 8, memory_fraction=90), "memory_fraction"),
            (lambda: Cluster("h100", 8, xla_options="fast"), "xla_options"),
            (lambda: Cluster("h100", 8).mesh(dp=3), "the 8 devices"),
            (lambda: Cluster("h100", 8).plan(jnp.sin, jnp.ones(8)), "not sharded over this cluster"),
            (lambda: Cluster("h100", 8).search(make_step, limits={"pp": 2}), "found 'pp'"),
            (lambda: Cluster("h100", 8).search(make_step, ("dp",), limits={"dp": 2}), "no split"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(tutti.InvalidError, message):
                call()

    def test_a_missing_plugin_gives_the_command(self):
        with mock.patch.dict(sys.modules, jax_plugins=None):
            self.assertRaisesRegex(tutti.UnsupportedError, "install.*jax.*cuda", _target._plugin_name)

    def test_jax_may_be_in_use_already_and_keeps_its_settings(self):
        code = """if True:
            import os, jax
            jax.numpy.ones(2)
            before = dict(os.environ), dict(jax.config.values), jax.devices()
            import tutti.jax
            assert tutti.jax.Cluster("h100", 1).plan(jax.numpy.sin, jax.numpy.ones(8)).step_time_us > 0
            assert before == (dict(os.environ), dict(jax.config.values), jax.devices())"""
        done = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)


class Search(unittest.TestCase):
    def test_splits(self):
        self.assertEqual(len(list(_search.splits(128, "abc", {}))), 36)
        self.assertEqual([tuple(each.values()) for each in _search.splits(12, "abc", {"a": 2, "c": (3, 4)})],
                         [(1, 3, 4), (1, 4, 3), (2, 2, 3)])

    def test_a_ranking(self):
        def make(mesh, rows):
            if mesh.shape["tp"] == 4:
                raise ValueError("too <wide>")
            return make_step(mesh, rows - rows % 1024)

        small = tutti.Topology("h100", memory_gib=0.25, step_time_error=0.05)
        with tempfile.TemporaryFile() as log, contextlib.redirect_stderr(io.StringIO()) as progress:
            former = os.dup(2)
            os.dup2(log.fileno(), 2)
            try:
                ranking = Cluster(small, devices=4).search(make, ("dp", "tp"), tokens=lambda mesh, rows: rows,
                                                           choices={"rows": (8192, 8200, 1024, 1 << 18)})
            finally:
                os.dup2(former, 2)
            self.assertEqual(os.fstat(log.fileno()).st_size, 0)
        self.assertIn("[12/12", progress.getvalue())
        self.assertIn("memory", ranking[-1].plan.xla_log)
        self.assertEqual([row.fits for row in ranking], [True] * 6 + [False] * 2)
        rates = [row.choice["rows"] / row.step_time_us for row in ranking]
        self.assertEqual(rates[:6], sorted(rates[:6], reverse=True))
        self.assertGreater(rates[6], rates[0])
        self.assertEqual([(row.rank, row.is_tied) for row in (*ranking[:2], ranking[5])],
                         [(1, True), (1, True), (6, False)])
        self.assertTrue(all(0 < row.flop_utilization < 1 for row in ranking))
        self.assertRegex(str(ranking), r"(?s)\n +~1 .* yes\n.* no\n")
        self.assertIn("\ndp=1 tp=4 rows=8192 and 3 more: ValueError: too <wide>", str(ranking))
        self.assertEqual([each.choice["rows"] for each in ranking.failures], [8192, 8200, 1024, 1 << 18])

        page = ranking.report()
        self.assertIn("too &lt;wide&gt;", page)
        reports = re.findall(r'id="(report-\d+)".*?srcdoc="([^"]*)"', page, re.S)
        self.assertEqual([html.unescape(text) for _, text in reports], [row.plan.report() for row in ranking])
        self.assertEqual(set(re.findall(r'href="#([^"]*)"><circle', page)), {name for name, _ in reports})

    def test_the_search_outlives_a_crash_of_the_compiler(self):
        def make(mesh, fate):
            return with_partitioner(mesh, {"crash": lambda: workers[-1]._process.send_signal(signal.SIGKILL),
                                           "raise": lambda: 1 / 0, "pass": lambda: None}[fate])

        with watched_workers() as workers:
            ranking = Cluster("h100", 2).search(make, ("dp",), choices={"fate": ("crash", "raise", "pass")}, workers=1,
                                                progress=False)
        self.assertEqual([row.choice for row in ranking], [{"fate": "pass"}])
        self.assertIn("XLA crashed (Killed)", ranking.failures[0].reason)
        self.assertIn("custom partitioning: division by zero", ranking.failures[1].reason)

    def test_a_mistake_that_fails_every_candidate_is_shown_once(self):
        ranking = Cluster("h100", 4).search(lambda mesh: {}["w"], ("dp", "tp"), progress=False, workers=1)
        self.assertEqual(str(ranking).split("\n\n")[1:], ["did not compile:\ndp=1 tp=4 and 2 more: KeyError: 'w'",
                                                          "To see a traceback, raise ranking.failures[0].error."])
        self.assertIsInstance(ranking.failures[0].error, KeyError)

    def test_ctrl_c_and_the_timeout_end_the_workers(self):
        def make(mesh):
            if mesh.shape["dp"] == 2:
                raise KeyboardInterrupt
            return make_step(mesh)

        with watched_workers() as workers:
            with self.assertRaises(KeyboardInterrupt):
                Cluster("h100", 2).search(make, ("dp", "tp"), progress=False, workers=2)
            ranking = Cluster("h100", 1, timeout=1e-6).search(make, ("dp", "tp"), progress=False)
        self.assertEqual([worker.is_alive for worker in workers], [False] * 3)
        self.assertRaisesRegex(IndexError, "did not finish in", lambda: ranking[0])

    def test_a_sweep(self):
        sweep = Cluster("h100", 8).sweep(lambda mesh: make_step(mesh, 4096 * mesh.size), ("dp", "tp"), devices=(16, 8),
                                         topologies=("a100", "h100"), limits={"tp": 1}, progress=False,
                                         tokens=lambda mesh: 4096 * mesh.size)
        self.assertEqual([(each.topology.name, each.best.plan.devices) for each in sweep],
                         [("a100", 8), ("a100", 16), ("h100", 8), ("h100", 16)])
        self.assertGreater(sweep[0].best.step_time_us, sweep[2].best.step_time_us)
        self.assertAlmostEqual(sweep.efficiency(sweep[3]), sweep[2].best.step_time_us / sweep[3].best.step_time_us)
        self.assertRegex(str(sweep), r"\nh100 +8 +dp=8 tp=1 .* 100%\n")
        self.assertEqual(sweep.report().count("<circle"), 4)


if __name__ == "__main__":
    unittest.main()
