"""The ids and ranks that tutti plan --all lists. TUTTI names the binary."""

import json
import unittest

from support import ScratchTest


class RankTableTest(ScratchTest):
    def rows(self, grid, group_sets, *options, status=0):
        """The words of each line, from the first table of ranks on."""
        collectives = [{"name": f"c{i}", "op": "collective-broadcast", "operands": ["x"], "replica_groups": groups}
                       for i, groups in enumerate(group_sets)]
        (self.folder / "p").write_text(json.dumps({"replicas": grid[0], "partitions": grid[1], "instructions": [
            {"name": "x", "op": "parameter", "shape": "s32[2]"}, *collectives]}))
        done = self.run_tutti("plan", "p", *options, status=status, text=True)
        return done.stderr if status else [line.split() for line in done.stdout.split("\nreplica ")[-1].splitlines()]

    def test_ids_and_ranks_are_side_by_side(self):
        (self.folder / "ids").write_text("[[3, 0], [9, 2]]")
        self.assertEqual(self.rows((2, 2), [[[1, 0]], [[1]]], "--all", "--device-assignment", "ids"), [
            "partition global id node S0 group rank S1 group rank".split(),
            "0 0 3 0 0 1 - -".split(), "0 1 0 0 1 1 - -".split(), "1 0 9 1 0 0 0 0".split(), "1 1 2 0 1 0 1 0".split()])

    def test_thousands_of_devices(self):
        def rows(*options, status=0):
            return self.rows((4096, 1), ["[8,512]<=[512,8]T(1,0)"], *options, status=status)
        last = "4095 0 4095 511 7 511".split()
        self.assertEqual((len(rows("--all")), rows("--all")[-2]), (27, last))
        self.assertEqual(rows("--all")[-1][:5], "4072 devices are left out;".split())
        self.assertEqual([row[0] for row in rows("--ranks-of", "77,1000-1002")[1:]], ["77", "1000", "1001", "1002"])
        self.assertEqual(rows("--ranks-of", "all")[4096:], [last])
        for ids, phrase in (("4096", "has the global id 4096"), ("3-1", 'found "3-1"'), ("0-999999999", "at most")):
            self.assertIn(phrase, rows("--ranks-of", ids, status=2))

    def test_many_sets_take_several_tables(self):
        rows = self.rows((8, 1), [[[0, other]] for other in range(1, 8)], "--all")
        self.assertEqual(rows[0][4:], "S5 group rank S6 group rank".split())
        self.assertEqual([row[4:] for row in rows[-2:]], ["0 1 - -".split(), "- - 0 1".split()])


if __name__ == "__main__":
    unittest.main()
