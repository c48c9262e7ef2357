"""Every operation of c10d, against results that each rank computes alone."""

import functools
import itertools

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
from forking import RanksTest, labelled, main, on_ranks
from torch.distributed import ReduceOp

import tutti.torch

INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
COMPLEX = [torch.complex64, torch.complex128]
REDUCTIONS = [
    (ReduceOp.SUM, torch.add, [torch.bool, *INTEGERS, *FLOATS, *COMPLEX]),
    (ReduceOp.PRODUCT, torch.mul, [torch.bool, *INTEGERS, *FLOATS]),
    (ReduceOp.MIN, torch.minimum, [torch.bool, *INTEGERS, *FLOATS]),
    (ReduceOp.MAX, torch.maximum, [torch.bool, *INTEGERS, *FLOATS]),
    (ReduceOp.BAND, torch.bitwise_and, [torch.bool, *INTEGERS]),
    (ReduceOp.BOR, torch.bitwise_or, [torch.bool, *INTEGERS]),
    (ReduceOp.BXOR, torch.bitwise_xor, [torch.bool, *INTEGERS]),
]
LAYOUTS = {
    "contiguous": torch.clone,
    "transposed": lambda tensor: transposed(tensor),
    "strided": lambda tensor: torch.stack([tensor, tensor], -1)[..., 1],
    "offset": lambda tensor: torch.cat([tensor[:1], tensor])[min(len(tensor), 1):],
    "shared": lambda tensor: tutti.torch.zeros(tensor.shape, dtype=tensor.dtype).copy_(tensor),
    "parameter": lambda tensor: torch.nn.Parameter(transposed(tensor), tensor.is_floating_point()),
}


def transposed(tensor):
    return tensor.t().clone(memory_format=torch.contiguous_format).t()


def values(rank, rows, columns=3, dtype=torch.float32):
    """Small integers, so that every sum and product is exact."""
    whole = torch.randint(0, 5, (2, rows, columns), generator=torch.Generator().manual_seed(rank))
    return (torch.complex(*whole.double()) if dtype.is_complex else whole[0] % 2 if dtype is torch.bool
            else whole[0]).to(dtype)


class Operations(RanksTest):
    def check_collectives(self, group, layout, dtype, columns, is_async):
        members = dist.get_process_group_ranks(group)
        size, own, root = len(members), members.index(self.rank), members[-1]
        inputs = [values(rank, 2 * size, columns, dtype) for rank in members]
        mine, total, part = inputs[own], sum(inputs), slice(2 * own, 2 * own + 2)

        def blank(rows):
            return layout(torch.full((rows, columns), 99, dtype=dtype))

        def check(call, arguments, found, wanted, **keywords):
            with labelled(call.__name__):
                work = call(*arguments, group=group, async_op=is_async, **keywords)
                if is_async:
                    work.wait()
                self.assert_same(found, wanted)

        check(dist.all_reduce, [tensor := layout(mine)], tensor, total)
        check(dist.reduce, [tensor := layout(mine), root], tensor, total if self.rank == root else mine)
        check(dist.broadcast, [tensor := layout(mine), root], tensor, inputs[-1])
        check(dist.all_gather_into_tensor, [out := blank(2 * size * size), layout(mine)], out, torch.cat(inputs))
        check(dist.all_gather, [out := [blank(2 * size) for _ in members], layout(mine)], out, inputs)
        out = [blank(2 * size) for _ in members] if self.rank == root else None
        check(dist.gather, [layout(mine), out, root], out, out and inputs)
        given = list(map(layout, inputs)) if self.rank == root else None
        check(dist.scatter, [out := blank(2 * size), given, root], out, mine)
        check(dist.reduce_scatter_tensor, [out := blank(2), layout(mine)], out, total[part])
        check(dist.reduce_scatter, [out := blank(2), list(map(layout, mine.split(2)))], out, total[part])
        check(dist.all_to_all_single, [out := blank(2 * size), layout(mine)], out,
              torch.cat([each[part] for each in inputs]))
        check(dist.all_to_all, [out := [blank(2) for _ in members], list(map(layout, mine.split(2)))], out,
              [each[part] for each in inputs])

        # Uneven forms: rank r has r rows, so the first has none.
        check(dist.all_gather, [out := [blank(rows) for rows in range(size)], layout(mine[:own])], out,
              [each[:rows] for rows, each in enumerate(inputs)])
        given = [layout(mine[:rows]) for rows in range(size)]
        check(dist.reduce_scatter, [out := blank(own), given], out, total[:own])
        check(dist.all_to_all, [out := [blank(own) for _ in members], given], out, [each[:own] for each in inputs])
        check(dist.all_to_all_single, [out := blank(own * size), layout(torch.cat(given).detach()), [own] * size,
                                       list(range(size))], out, torch.cat([each[:own] for each in inputs]))

        check(dist.all_reduce_coalesced, [out := [layout(mine), layout(mine[:1])]], out, [total, total[:1]])
        out = [[blank(2 * size), blank(1)] for _ in members]
        check(dist.all_gather_coalesced, [out, [layout(mine), layout(mine[:1])]], out,
              [[each, each[:1]] for each in inputs])

    def check_all_forms(self, group):
        for name, is_async in itertools.product(LAYOUTS, (False, True)):
            with labelled(name, is_async):
                self.check_collectives(group, LAYOUTS[name], torch.float32, 3, is_async)
        for name, dtype, columns in [("transposed", torch.complex64, 3), ("contiguous", torch.int8, 0),
                                     ("contiguous", torch.int64, 20001), ("strided", torch.bfloat16, 20001),
                                     ("shared", torch.float64, 20001)]:
            with labelled(name, dtype, columns):
                self.check_collectives(group, LAYOUTS[name], dtype, columns, True)

    @on_ranks(3)
    def test_collectives(self):
        self.check_all_forms(dist.group.WORLD)

    @on_ranks(1)
    def test_one_process(self):
        self.check_all_forms(dist.group.WORLD)

    @on_ranks(3, pg_options=tutti.torch.Options(transport="tcp"))
    def test_subgroups_over_tcp(self):
        groups = [dist.new_group(ranks) for ranks in ([0, 2], [1])]
        self.check_all_forms(groups[self.rank % 2])
        if self.rank:
            self.check_collectives(dist.new_group([1, 2], use_local_synchronization=True), torch.clone, torch.int32,
                                   3, False)

    @on_ranks(3, backend="gloo")
    def test_a_subgroup_of_gloo(self):
        group = dist.new_group([1, 2], backend="tutti")
        if self.rank:
            self.assertEqual((group.name(), dist.get_backend(group)), ("tutti", "tutti"))
            self.check_collectives(group, torch.clone, torch.float32, 3, True)

    def check_reduction(self, op, inputs, wanted):
        with labelled(op, wanted.dtype):
            dist.all_reduce(tensor := inputs[self.rank].clone(), op)
            self.assert_same(tensor, wanted)
            dist.reduce(tensor := inputs[self.rank].clone(), 1, op)
            self.assert_same(tensor, wanted if self.rank == 1 else inputs[self.rank])
            dist.reduce_scatter_tensor(out := torch.empty_like(wanted[:1]), tensor := inputs[self.rank].clone(), op)
            self.assert_same((out[0], tensor), (wanted[self.rank], inputs[self.rank]))

    @on_ranks(3)
    def test_types_and_reducers(self):
        for op, function, dtypes in REDUCTIONS:
            for dtype in dtypes:
                inputs = [values(rank, 3, 50, dtype) for rank in range(3)]
                self.check_reduction(op, inputs, functools.reduce(function, inputs))
        for dtype in *INTEGERS, *FLOATS, *COMPLEX:
            inputs = [values(rank, 3, 50, dtype) for rank in range(3)]
            self.check_reduction(ReduceOp.AVG, [3 * each for each in inputs], sum(inputs))
        for dtype, factor in itertools.product(FLOATS, (self.rank + 0.5, torch.tensor([self.rank + 0.5]))):
            inputs = [values(rank, 3, 50, dtype) for rank in range(3)]
            self.check_reduction(dist._make_nccl_premul_sum(factor), inputs,
                                 sum(each * (rank + 0.5) for rank, each in enumerate(inputs)))
        for dtype in torch.float8_e4m3fn, torch.uint16, torch.bits8, torch.float4_e2m1fn_x2:
            dist.broadcast(tensor := values(self.rank, 1, 8, torch.uint8).view(dtype), 2)
            self.assert_same(tensor.view(torch.uint8), values(2, 1, 8, torch.uint8))
        inputs = [values(rank, 1, 8, torch.complex64) for rank in range(3)]
        dist.reduce(tensor := inputs[self.rank].clone().conj() if self.rank else inputs[0].clone(), 1)
        if self.rank == 1:
            self.assert_same(tensor, inputs[0] + (inputs[1] + inputs[2]).conj())

    @on_ranks(3)
    def test_inputs_that_overlap_outputs(self):
        inputs = [values(rank, 3) for rank in range(3)]
        for row in self.rank, (self.rank + 1) % 3:
            tensor = inputs[self.rank].clone()
            dist.reduce_scatter_tensor(tensor[row], tensor)
            self.assert_same(tensor[row], sum(inputs)[self.rank])
            tensor[row] = inputs[self.rank][0]
            dist.all_gather_into_tensor(tensor, tensor[row])
            self.assert_same(tensor, torch.stack([each[0] for each in inputs]))
        dist.all_to_all_single(tensor := inputs[self.rank].clone(), tensor)
        self.assert_same(tensor, torch.stack([each[self.rank] for each in inputs]))
        parts = [torch.full((10000,), float(self.rank)) for _ in range(3)]
        dist.all_gather(parts, parts[0])
        self.assert_same(parts, [torch.full((10000,), float(rank)) for rank in range(3)])

    @on_ranks(3)
    def test_coalescing_and_functional_forms(self):
        inputs, world = [values(rank, 3) for rank in range(3)], dist.group.WORLD
        mine, total = inputs[self.rank], sum(inputs)
        gathered, scattered = [torch.empty(9, 3), torch.empty(3, 3)], [torch.empty(3), torch.empty(3)]
        with dist._coalescing_manager(device=torch.device("cpu"), async_ops=True) as manager:
            dist.all_gather_into_tensor(gathered[0], mine)
            dist.all_gather_into_tensor(gathered[1], mine[0])
        manager.wait()
        self.assert_same(gathered, [torch.cat(inputs), torch.stack([each[0] for each in inputs])])
        with dist._coalescing_manager():
            dist.reduce_scatter_tensor(scattered[0], mine)
            dist.reduce_scatter_tensor(scattered[1], mine.t())
        self.assert_same(scattered, [total[self.rank], total.t()[self.rank]])
        self.assert_same(functional.all_gather_tensor(mine, 0, world) + 0, torch.cat(inputs))
        self.assert_same(functional.reduce_scatter_tensor(mine, "sum", 0, world) + 0, total[self.rank][None])
        self.assert_same(functional.broadcast(mine, 1, world) + 0, inputs[1])
        self.assert_same(functional.all_to_all_single(mine, None, None, world) + 0,
                         torch.stack([each[self.rank] for each in inputs]))
        dist.all_reduce(pending := functional.all_reduce(mine, "sum", world))
        self.assert_same(pending + 0, 3 * total)

    @on_ranks(2)
    def test_the_functional_forms_that_only_the_compiler_emits(self):
        ops, other = torch.ops._c10d_functional, 1 - self.rank
        for group in dist.group.WORLD, dist.new_group(backend="gloo"):
            out = ops.all_gather_into_tensor_out(values(self.rank, 2), 2, group.group_name, out=torch.empty(4, 3))
            self.assert_same(ops.wait_tensor(out), torch.cat([values(rank, 2) for rank in range(2)]))
            if hasattr(ops, "batch_p2p_ops"):  # PyTorch 2.10 lacks it.
                results = ops.batch_p2p_ops(["isend", "irecv"], [other] * 2, [5] * 2,
                                            [values(self.rank, 2), torch.empty(2, 3)], group.group_name)
                self.assert_same(list(map(ops.wait_tensor, results)), [torch.empty(0), values(other, 2)])

    @on_ranks(2)
    def test_calls_that_break_a_compiled_graph(self):
        @torch.compile(backend="eager")
        def step(x):
            y = (x * 2).t()
            dist.broadcast(y, 1)
            dist.all_reduce(y, async_op=True).wait()
            dist.barrier()
            return y + 1

        self.assert_same(step(values(self.rank, 2)), 4 * values(1, 2).t() + 1)

    @on_ranks(3)
    def test_the_methods_of_the_group_and_objects(self):
        world, tensor = dist.group.WORLD, torch.tensor([self.rank])
        self.assert_same(world.allreduce(tensor, op=ReduceOp.MAX).result(), [torch.tensor([2])])
        world.broadcast(tensor := torch.tensor([self.rank]), 1).wait()
        world.reduce(tensor, 2, ReduceOp.SUM).wait()
        world.allgather(out := list(torch.zeros(3, 1, dtype=torch.int64)), tensor).wait()
        self.assertEqual([each.item() for each in out], [1, 1, 3])
        self.assertEqual(world._get_sequence_number_for_group(), 4)
        dist.all_gather_object(out := [None] * 3, "x" * self.rank)
        self.assertEqual(out, ["", "x", "xx"])
        with torch.profiler.profile() as profile:
            dist.all_reduce(tensor)
        self.assertIn("tutti:all_reduce", [event.name for event in profile.events()])

    @on_ranks(3)
    def test_sends_and_receives(self):
        after, before = (self.rank + 1) % 3, (self.rank - 1) % 3
        for layout, columns in itertools.product(LAYOUTS.values(), (0, 3, 100000)):
            outputs = [layout(torch.zeros(2, columns)) for _ in range(2)]
            works = dist.batch_isend_irecv(
                [dist.P2POp(dist.isend, layout(values(self.rank, 2, columns) + tag), after, tag=tag) for tag in (0, 1)]
                + [dist.P2POp(dist.irecv, outputs[tag], before, tag=tag) for tag in (1, 0)])
            for work in works:
                work.wait()
            self.assert_same(outputs, [values(before, 2, columns) + tag for tag in (0, 1)])
        if self.rank:
            dist.send(values(self.rank, 2), 0, tag=7)
        else:
            received = {dist.recv(tensor := torch.zeros(3, 2).t(), tag=7): tensor for _ in range(2)}
            self.assert_same(received, {rank: values(rank, 2) for rank in (1, 2)})


if __name__ == "__main__":
    main()
