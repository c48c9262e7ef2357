"""The hang check decides long loops whose predicates apply a bit mask to the counter."""

import unittest

from support import ScratchTest

PROGRAM = """HloModule m, replica_count=2
sum {{ a = s32[] parameter(0)  b = s32[] parameter(1)  c = add(a, b) }}
yes {{ x = s32[] parameter(0)  s = s32[] all-reduce(x), to_apply=sum }}
no {{ x = s32[] parameter(0) }}
test {{ i = s32[] parameter(0)  n = s32[] constant({trips})  go = pred[] compare(i, n), direction=LT }}
step {{ i = s32[] parameter(0)  own = u32[] replica-id()  id = s32[] convert(own)  x = multiply(i, id)
  mask = s32[] constant({mask})  v = {operation}(x, mask)  bound = s32[] constant({bound})
  go = pred[] compare(v, bound), direction=GE
  r = s32[] conditional(go, i, i), true_computation=yes, false_computation=no
  one = s32[] constant(1)  j = add(i, one) }}
ENTRY e {{ zero = s32[] constant(0)  w = s32[] while(zero), condition=test, body=step }}
"""
BIT = 1 << 29


class MaskTest(ScratchTest):
    def test_the_first_trip_that_differs_is_found(self):
        """Only device 1 reaches the all-reduce, first in trip `first`."""
        for operation, mask, bound, first in (("and", BIT, 1, BIT), ("and", BIT + BIT // 4, BIT + 1, BIT + BIT // 4),
                                              ("and", -8, BIT + 1, BIT + 8), ("and", BIT + 1, BIT, BIT),
                                              ("or", BIT - 1, BIT, BIT), ("or", 3, BIT, BIT),
                                              ("xor", BIT // 2, BIT, BIT)):
            for trips, status in (first, 0), (first + 1, 1), (10**9, 1):
                with self.subTest(operation=operation, mask=mask, trips=trips):
                    (self.folder / "m.hlo").write_text(
                        PROGRAM.format(operation=operation, mask=mask, bound=bound, trips=trips))
                    result = self.json_of("check", "m.hlo", status=status)
                    self.assertEqual({each["severity"] for each in result["findings"]}, {"error"} if status else set())


if __name__ == "__main__":
    unittest.main()
