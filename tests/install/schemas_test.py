"""The JSON Schemas accept what tutti reads and writes, refuse what it refuses, and know the same keys."""

import copy
import ctypes
import json
import re
import sys
import unittest

from outside import BUILD, HERE, run
from support import ROOT, TUTTI, skip

try:
    from jsonschema import Draft7Validator
except ImportError:
    skip("Python has no jsonschema; scripts/test installs it")

SCHEMAS = {name: json.loads((ROOT / "docs" / "schemas" / f"{name}.schema.json").read_text())
           for name in ("program", "topology", "plan")}
PROGRAMS = sorted([*(ROOT / "examples").rglob("*.json"), *(HERE / "saved" / "programs").glob("*.json")])
PRESETS = sorted((ROOT / "cost_model" / "topology" / "presets").glob("*.json"), key=lambda path: path.stem)
SAVED = {path.stem: json.loads(path.read_text())
         for path in (HERE / "saved" / "0.1.0").glob("*.json") if path.stem != "topology"}
GONE = object()

PLANNER = ctypes.CDLL(str(BUILD / "lib" / "libtutti_planner.so"))
PLANNER.tutti_error_message.restype = ctypes.c_char_p


def tutti(*arguments):
    return json.loads(run(TUTTI, *arguments, "--format", "json"))


def refusal(kind, document):
    """The reader's message, or "" if it accepts. Thousands of these are too many for a process each."""
    noun = "module" if kind == "program" else kind
    text, result, parse = json.dumps(document).encode(), ctypes.c_void_p(), getattr(PLANNER, f"tutti_{noun}_parse")
    parse.restype = ctypes.c_void_p
    error = ctypes.c_void_p(parse(text, ctypes.c_size_t(len(text)), None, ctypes.byref(result)))
    message = PLANNER.tutti_error_message(error).decode() if error else ""
    PLANNER.tutti_error_free(error)
    getattr(PLANNER, f"tutti_{noun}_free")(result)
    return message


def errors(kind, document):
    return list(Draft7Validator(SCHEMAS[kind]).iter_errors(document))


def edited(document, path, value):
    document = parent = copy.deepcopy(document)
    for step in path[:-1]:
        parent = parent[step]
    if value is GONE:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return document


def members(value, path=()):
    """The path, the parent and the value of everything inside."""
    for key, each in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key), value, each
        yield from members(each, (*path, key))


def keys_in(schema):
    return {path[-1] for path, _, _ in members(schema) if path[-2:-1] == ("properties",)}


def source(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern)))


def words(text):
    return set(re.findall(r'"([a-z][a-z0-9_-]*)"', text))


def plain(names):
    """The readers may take more spellings of a name than the schemas do."""
    return {name.replace("-", "_") for name in names}


class SchemaTest(unittest.TestCase):
    def assert_valid(self, kind, document):
        self.assertEqual([f"{list(each.path)}: {each.message[:200]}" for each in errors(kind, document)], [])

    def assert_both_refuse(self, kind, document, edits):
        self.assert_valid(kind, document)
        self.assertEqual(refusal(kind, document), "")
        for *path, value in edits:
            with self.subTest(path=path, value=value):
                self.assertTrue(errors(kind, edited(document, path, value)))
                self.assertTrue(refusal(kind, edited(document, path, value)))

    def test_schemas_are_schemas(self):
        for schema in SCHEMAS.values():
            Draft7Validator.check_schema(schema)
            for path, _, target in members(schema):
                if path[-1] == "$ref":
                    self.assertIn(target.removeprefix("#/definitions/"), schema["definitions"])

    def test_programs(self):
        for path in PROGRAMS:
            with self.subTest(path.name):
                self.assert_valid("program", json.loads(path.read_text()))

    def test_bad_programs(self):
        of_sum = [("replica_group", [[0, 1, 2, 3]]), ("replica_groups", [0, 1]), ("replica_groups", [[-1]]),
                  ("op", "all-reduse"), ("op", GONE), ("name", GONE), ("name", 5), ("operands", "x"), ("reduce", "avg"),
                  ("to_apply", "sum"), ("dimensions", [0]), ("channel_id", -1), ("channel_id", 1.5), ("shape", [4]),
                  ("use_global_device_ids", [])]
        self.assert_both_refuse("program", json.loads((HERE / "consumer" / "sum.json").read_text()), [
            ("replicas", 0), ("replicas", 2**20 + 1), ("replica", 4), ("instructions", []), ("instructions", GONE),
            ("computations", {"empty": []}), ("instructions", 0, "shape", GONE), ("instructions", 0, "op", "constant"),
            *(("instructions", 1, *edit) for edit in of_sum)])

    def test_program_keys(self):
        candidates = words(source("hlo_json/json/*.c") + json.dumps(SCHEMAS["program"]))

        def agree(make):
            read = {key for key in candidates if "unknown key" not in refusal("program", make({key: 0}))}
            whole = errors("program", make(dict.fromkeys(candidates)))
            return plain(read), plain(candidates - {each.instance for each in whole
                                                    if "propertyNames" in each.absolute_schema_path})

        read, _ = agree(lambda keys: {**keys, "instructions": []})
        self.assertEqual(read, plain(SCHEMAS["program"]["properties"]))
        collectives = SCHEMAS["plan"]["definitions"]["collective"]["properties"]["op"]["enum"]
        for op in collectives + """parameter constant get-tuple-element tuple copy reshape bitcast replica-id
                partition-id all-reduce-done async-start async-update dot-start copy-done send-done recv while
                compute""".split():
            with self.subTest(op):
                self.assertEqual(*agree(lambda keys: {"instructions": [{**keys, "name": "x", "op": op}]}))

    def test_opcodes(self):
        names = words(source("base/hlo/opcode.h") + json.dumps(SCHEMAS["program"]["definitions"]["opcode"]))
        names |= {f"{name}-update" for name in names if not re.search("-(start|update|done)$", name)}
        opcode = Draft7Validator(SCHEMAS["program"]["definitions"]["opcode"])
        read = {name for name in names
                if "unknown opcode" not in refusal("program", {"instructions": [{"name": "x", "op": name}]})}
        self.assertEqual(plain(read), plain(filter(opcode.is_valid, names)))

    def test_topologies(self):
        self.assertEqual(SCHEMAS["topology"]["properties"]["extends"]["enum"], [path.stem for path in PRESETS])
        for path in PRESETS:
            with self.subTest(path.name):
                self.assert_valid("topology", json.loads(path.read_text()))
                self.assert_valid("topology", tutti("topology", path.stem))

    def test_bad_topologies(self):
        self.assert_both_refuse("topology", {"extends": "h100", "ll": {"launch_us": 1}}, [
            ("extends", "h101"), ("extends", GONE), ("nic_gb_per_sec", 5), ("fabric", "torus"), ("ll", "launch", 1),
            ("ll", 5), ("algorithms", ["ring"]), ("algorithms", ["ring", "direct", "star"]), ("direct_access", [])])

    def test_topology_keys_and_bounds(self):
        whole, schema = tutti("topology", "h100"), SCHEMAS["topology"]
        self.assertEqual(set(schema["properties"]), {*whole, "extends"})
        validator = Draft7Validator(schema)
        for path, _, value in members(whole):
            if isinstance(value, dict):
                definition = schema["properties"][path[0]]["$ref"].removeprefix("#/definitions/")
                self.assertEqual(set(schema["definitions"][definition]["properties"]), set(value))
            if isinstance(path[-1], int):
                continue
            trials = [edited(whole, path, GONE)]
            if type(value) in (int, float):
                for number in -1, 0, 1e-7, 1e-6, 1, 1.5, 32, 33, 2**20, 2**20 + 1, 10**9, 10**9 + 1:
                    trials.append({"extends": "h100", path[0]: {path[1]: number} if path[1:] else number})
            for trial in trials:
                self.assertEqual(validator.is_valid(trial), not refusal("topology", trial), (path, trial))

    def test_fresh_plans(self):
        hlo = [*(ROOT / "tests" / "data").glob("*.hlo"), *(HERE / "saved" / "programs").glob("*.hlo")]
        for path in PROGRAMS + hlo:
            for options in ["--topology=b200", "--library=nccl"], ["--optimize"]:
                with self.subTest(path.name, options=options):
                    self.assert_valid("plan", tutti("plan", path, *options))

    def test_plan_with_a_profile(self):
        self.assert_both_refuse("plan", tutti("plan", ROOT / "examples" / "profile" / "trace"), [
            ("profile", "runs", -1), ("profile", "unmatched", [{"name": "a"}]), ("thunks", 0, "measured_us", -1)])

    def test_bad_plans(self):
        self.assert_both_refuse("plan", SAVED["optimized"], [
            ("format", "other"), ("version", 1000), ("replicas", 0), ("thunks", {}), ("thunks", 0, "kind", "jump"),
            ("thunks", 0, "inputs", [[0, 0, 16]]), ("collectives", 0, "algorithm", "star"), ("allocations", 0, 16),
            ("collectives", 0, "channels", 33), ("collectives", 0, "time_us", -1), ("group_sets", 0, [0, 1])])

    def test_plan_keys(self):
        """Those that the schema lacks would also fail a fresh plan, but only one that happens to have them."""
        code = source("thunks/file/*.c", "thunks/sim/timing_json.c", "thunks/sim/paths.c")
        calls = r"(?:tutti_node_key|read_figure|append_field|append_list|json_object_set_new|member)"
        used = set(re.findall(calls + r'\(&?\w+, "(\w+)"', code))
        self.assertIn("sequence_ends", used)
        self.assertEqual(used - keys_in(SCHEMAS["plan"]), set())
        self.assertEqual(keys_in(SCHEMAS["plan"]) - words(code), set())

    def test_plan_names(self):
        code, definitions = source("thunks/*.c", "base/hlo/*.c"), SCHEMAS["plan"]["definitions"]
        thunk, collective = definitions["thunk"]["properties"], definitions["collective"]["properties"]
        for table, schema in [("thunk_kind", thunk["kind"]), ("compute_cost_kind", thunk["effort"]),
                              ("stream_kind", definitions["stream_kind"]), ("op", collective["op"]),
                              ("library", SCHEMAS["plan"]["properties"]["library"]),
                              *((key, collective[key]) for key in ("group_mode", "reducer", "algorithm", "protocol"))]:
            names = words(re.search(rf"tutti_{table}_names\[\] =\s*{{(.*?)}}", code, re.DOTALL)[1]) - {"auto"}
            self.assertEqual({name.removesuffix("-start") for name in schema["enum"]}, names)

    def test_plan_requires_what_its_reader_does(self):
        seen, validator = set(), Draft7Validator(SCHEMAS["plan"])
        for plan in SAVED.values():
            self.assert_valid("plan", plan)
            for path, parent, _ in members(plan):
                if isinstance(parent, list) or "attributes" in path[:-1]:
                    continue
                sort = (*(step for step in path if isinstance(step, str)), parent.get("kind"), parent.get("op"))
                if sort in seen:
                    continue
                seen.add(sort)
                trial = edited(plan, path, GONE)
                message = refusal("plan", trial)
                if not message or "found nothing" in message:  # Any other is about how the parts agree.
                    self.assertEqual(validator.is_valid(trial), not message, (path, message))


if __name__ == "__main__":
    unittest.main(argv=[word for word in sys.argv if word != "--again"])
