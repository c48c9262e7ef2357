"""tutti place, against trying every assignment. TUTTI names the binary."""

import itertools
import json
import random
import types
import unittest

import numpy as np

from support import ScratchTest


def along(shape, *axes):
    """The groups along some axes of a mesh."""
    others = [axis for axis in range(len(shape)) if axis not in axes]
    ids = np.arange(np.prod(shape)).reshape(shape).transpose(*others, *axes)
    return ids.reshape(-1, np.prod([shape[axis] for axis in axes])).tolist()


def all_reduce(groups, megabytes):
    return {"op": "all-reduce", "reduce": "sum", "replica_groups": groups}, megabytes


def ring(groups, megabytes):
    pairs = [[group[i - 1], group[i]] for group in groups for i in range(len(group))]
    return {"op": "collective-permute", "source_target_pairs": pairs}, megabytes


def divisions(devices, size):
    """Each way to divide devices among nodes of one size."""
    if not devices:
        yield []
    for others in itertools.combinations(devices[1:], size - 1) if devices else ():
        for rest in divisions([device for device in devices[1:] if device not in others], size):
            yield [devices[0], *others, *rest]


class PlaceTest(ScratchTest):
    def write(self, devices, *collectives):
        instructions = []
        for number, (collective, megabytes) in enumerate(collectives):
            instructions += [{"name": f"x{number}", "op": "parameter", "shape": f"f32[{megabytes << 18}]"},
                             {"name": f"c{number}", "operands": [f"x{number}"], **collective}]
        (self.folder / "step.json").write_text(json.dumps({"replicas": devices, "instructions": instructions}))

    def ask(self, command, *options):
        return self.json_of(command, "step.json", "--topology", "h100", *options)

    def place(self, *options):
        """Checks that the file and the JAX code give what is reported."""
        placed = self.ask("place", "-o", "found.json", *options)
        self.assertEqual(json.loads((self.folder / "found.json").read_text()), placed["device_assignment"])
        self.assertEqual(self.ask("plan", *options)["step_time_us"], placed["default_step_time_us"])
        self.assertEqual(self.ask("plan", *options, "--device-assignment", "found.json")["step_time_us"],
                         placed["step_time_us"])
        self.assertLessEqual(placed["step_time_us"], placed["default_step_time_us"])
        ids = np.ravel(placed["device_assignment"]).tolist()
        names = {"np": np, "jax": types.SimpleNamespace(devices=lambda: list(range(max(ids) + 1)),
                                                        sharding=types.SimpleNamespace(Mesh=lambda *given: given))}
        exec(placed["jax_code"], names)
        devices, axes = names["mesh"]
        self.assertEqual(devices.ravel().tolist(), ids)
        self.assertEqual(list(zip(axes, devices.shape)), [(axis["name"], axis["size"]) for axis in placed["axes"]])
        return placed

    def least_time_us(self, orders, *options):
        times = []
        for order in orders:
            (self.folder / "tried.json").write_text(json.dumps([[int(slot)] for slot in np.argsort(order)]))
            times.append(self.ask("plan", *options, "--device-assignment", "tried.json")["step_time_us"])
        return min(times)

    def test_no_assignment_of_few_devices_is_faster(self):
        for seed, (devices, size) in enumerate([(8, 4), (6, 2), (6, 3), (6, 3)]):
            chance = random.Random(seed)
            orders = [np.array(chance.sample(range(devices), devices)) for _ in range(3)]
            self.write(devices, all_reduce(orders[0].reshape(2, -1).tolist(), chance.randint(1, 64)),
                       all_reduce(orders[1].reshape(-1, 2).tolist(), chance.randint(1, 64)),
                       ring(orders[2].reshape(2, -1).tolist(), chance.randint(1, 64)))
            nodes = "--set", f"devices_per_node={size}", "--set", "nics_per_node=1"
            self.assertEqual(self.place(*nodes)["step_time_us"],
                             self.least_time_us(divisions(list(range(devices)), size), *nodes))

    def test_no_choice_of_digits_for_the_node_is_faster(self):
        shape = 4, 4, 4
        self.write(64, all_reduce(along(shape, 0), 200), ring(along(shape, 1), 300), all_reduce(along(shape, 1, 2), 20))
        bits = np.arange(64).reshape([2] * 6)
        orders = [bits.transpose(*(bit for bit in range(6) if bit not in inner), *inner).ravel()
                  for inner in itertools.combinations(range(6), 3)]
        placed = self.place()
        self.assertEqual([axis["size"] for axis in placed["axes"]], [4, 4, 4])
        self.assertEqual(placed["step_time_us"], self.least_time_us(orders))
        self.assertLess(placed["step_time_us"], placed["default_step_time_us"])

    def test_an_axis_is_split_across_the_node_boundary(self):
        shape = 2, 16, 8, 16
        self.write(4096, all_reduce(along(shape, 0), 1000), all_reduce(along(shape, 1), 300),
                   all_reduce(along(shape, 3), 1))
        placed = self.place("--mesh", "tp=2,fsdp=16,pp=8,dp=16")
        self.assertEqual([(axis["name"], axis["nodes"]) for axis in placed["axes"]],
                         [("tp", 1), ("fsdp", 4), ("pp", 8), ("dp", 16)])
        self.assertIn(".transpose(", placed["jax_code"])

    def test_groups_that_follow_no_axes_are_kept_together(self):
        groups = np.array(random.Random(1).sample(range(64), 64)).reshape(8, 8).tolist()
        self.write(64, all_reduce(groups, 100))
        ids = np.ravel(self.place()["device_assignment"])
        self.assertEqual([len(set(ids[group] // 8)) for group in groups], [1] * 8)

    def test_nodes_need_not_divide_the_devices(self):
        self.write(20, all_reduce(along((4, 5), 0), 100))
        ids = np.ravel(self.place()["device_assignment"])
        self.assertEqual([len(set(ids[group] // 8)) for group in along((4, 5), 0)], [1] * 5)

    def test_the_default_stays_unless_another_is_faster(self):
        for devices, collective in ((32, all_reduce(along((4, 8), 1), 100)), (8, ring([list(range(8))], 1)),
                                    (1, all_reduce([[0]], 1))):
            self.write(devices, collective)
            self.assertEqual(np.ravel(self.place()["device_assignment"]).tolist(), list(range(devices)))

    def test_a_given_assignment_supplies_the_ids(self):
        self.write(4, all_reduce([[0, 1], [2, 3]], 100))
        (self.folder / "given.json").write_text("[[8], [16], [9], [17]]")
        self.assertEqual(self.place("--device-assignment", "given.json")["device_assignment"], [[8], [9], [16], [17]])

    def test_bad_input_is_refused(self):
        self.write(4, all_reduce([[0, 1], [2, 3]], 1))
        self.run_tutti("plan", "step.json", "-o", "plan.json")
        for words, message in ((["plan.json"], "a saved plan"), (["step.json", "-o", "step.json"], "step.json"),
                               (["step.json", "--mesh", "dp=3"], "4")):
            self.assertIn(message, self.run_tutti("place", *words, status=2, text=True).stderr)


if __name__ == "__main__":
    unittest.main()
