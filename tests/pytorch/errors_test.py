"""Wrong arguments, ranks that disagree, and ranks that are missing."""

import os
import signal
import threading
from datetime import timedelta

import torch
import torch.distributed as dist
from forking import RanksTest, labelled, main, on_ranks
from torch.distributed import ReduceOp
from torch.testing._internal.two_tensor import TwoTensor

import tutti.torch

ones = torch.ones


class Errors(RanksTest):
    @on_ranks(2)
    def test_a_refusal_leaves_the_group_working(self):
        world, other = dist.group.WORLD, 1 - self.rank
        for message, call in [
            ("only CPU tensors .* on meta", lambda: dist.all_reduce(ones(2, device="meta"))),
            ("only dense tensors.*sparse_coo", lambda: dist.all_reduce(ones(2).to_sparse())),
            ("only dense tensors.*sparse_coo", lambda: dist.all_gather([ones(2), ones(2)], ones(2).to_sparse())),
            ("only dense tensors.*sparse_coo", lambda: dist.all_gather_into_tensor(ones(4), ones(2).to_sparse())),
            ("only dense tensors.*sparse_coo", lambda: dist.send(ones(2).to_sparse(), other)),
            ("only dense tensors.*mkldnn", lambda: dist.broadcast(ones(2).to_mkldnn(), 0)),
            ("plain tensors.*TwoTensor", lambda: dist.all_reduce(TwoTensor(ones(2), ones(2)))),
            ("cannot reduce f32 with and", lambda: dist.all_reduce(ones(2), ReduceOp.BAND)),
            ("cannot reduce f32 with or", lambda: dist.all_reduce_coalesced([ones(2), ones(2)], ReduceOp.BOR)),
            ("cannot reduce pred with mean", lambda: dist.all_reduce(ones(2).bool(), ReduceOp.AVG)),
            ("int32 with PREMUL_SUM", lambda: dist.all_reduce(ones(2).int(), dist._make_nccl_premul_sum(0.5))),
            ("expanded tensor", lambda: dist.all_reduce(ones(1).expand(3))),
            ("expanded tensor", lambda: dist.all_gather([ones(3), ones(1).expand(3)], ones(3))),
            ("an output with 4 elements .* found 3", lambda: dist.all_gather_into_tensor(ones(3), ones(2))),
            ("found 4 of torch.int32", lambda: dist.all_gather_into_tensor(ones(4).int(), ones(2))),
            ("an input with 4 elements", lambda: dist.reduce_scatter_tensor(ones(2), ones(5))),
            ("an output for each of the 2 ranks, found 1", lambda: dist.all_gather([ones(2)], ones(2))),
            ("the output for rank 1 with 2", lambda: dist.gather(ones(2), [ones(2), ones(1)], self.rank)),
            ("3 rows of the input do not divide", lambda: dist.all_to_all_single(ones(3, 2), ones(3, 2))),
            ("add up to the 2 rows of the output", lambda: dist.all_to_all_single(ones(2), ones(2), [1, 2], [1, 1])),
            (r"a root in 0\.\.1, found 4294967296", lambda: world.broadcast(ones(2), 1 << 32)),
            (r"a source in 0\.\.1, found -1", lambda: world.recv([ones(2)], -1, 0)),
            ("tag: expected 0 to", lambda: dist.recv(ones(2), other, tag=-1)),
            ("one tensor or list for this process, found 2", lambda: world.allreduce([ones(2), ones(2)])),
            ("cannot record", lambda: torch.jit.trace(lambda x: dist.all_reduce(x) or x, ones(2))),
            ("expected tutti.torch.Options", lambda: dist.new_group(pg_options="tcp")),
            ("unknown transport .tpc.", lambda: dist.new_group(pg_options=tutti.torch.Options(transport="tpc"))),
        ]:
            with labelled(message), self.assertRaisesRegex(dist.DistBackendError, message):
                call()
        dist.all_reduce(tensor := ones(1))
        self.assertEqual(tensor, 2)

    @on_ranks(3)
    def test_every_rank_names_a_mismatch(self):
        for message, call in [
            (r"all-reduce \(sum\) of 5 x f32", lambda group: dist.all_reduce(ones(5), group=group)),
            (r"all-reduce \(sum\) of 4 x s32", lambda group: dist.all_reduce(ones(4).int(), group=group)),
            (r"all-reduce \(max\) of 4 x f32", lambda group: dist.all_reduce(ones(4), ReduceOp.MAX, group=group)),
            ("broadcast of 4 x f32 with root 0", lambda group: dist.broadcast(ones(4), 0, group=group)),
        ]:
            group = dist.new_group()
            with self.assertRaisesRegex(tutti.InvalidError, f"the ranks disagree .* rank 2 calls {message}"):
                if self.rank == 2:
                    call(group)
                else:
                    dist.all_reduce(ones(4), group=group, async_op=True).wait()
        group = dist.new_group()
        with self.assertRaisesRegex(RuntimeError, "rank 2 calls all-reduce"):
            dist.all_reduce(ones(1 + self.rank // 2), group=group, async_op=True).get_future().wait()

    @on_ranks(2)
    def test_a_message_of_another_size(self):
        for count, source in (3, 0), (5, 0), (3, None):
            group = dist.new_group()
            with self.assertRaisesRegex(RuntimeError, "rank 1, .* has aborted" if source is None and self.rank == 0
                                        else f"{count}.*rank 0|rank 0.*{count}"):
                if self.rank == 0:
                    dist.send(ones(count), 1, group)
                else:
                    dist.recv(ones(4), source, group)
                dist.barrier(group)

    @on_ranks(3)
    def test_a_timeout_names_who_is_missing(self):
        changed, given = dist.new_group(), dist.new_group()
        short = dist.new_group(timeout=timedelta(seconds=2))
        changed.set_timeout(timedelta(seconds=1))
        for i, call in enumerate([lambda: dist.all_reduce(ones(1), group=short), lambda: dist.barrier(changed),
                                  lambda: given.monitored_barrier(timedelta(seconds=1))]):
            if self.rank == 1:
                self.await_post(f"{i}.0", f"{i}.2")
            with self.assertRaisesRegex(tutti.TimeoutError, "the timeout has passed: .* not arrived: rank 1,"):
                call()
            self.post(f"{i}.{self.rank}")
        dist.barrier()

    @on_ranks(2, backend=None)
    def test_a_rank_that_never_joins(self):
        self.size = 3
        with self.assertRaisesRegex(tutti.TimeoutError, "have not joined the process group: 2"):
            self.join(seconds=2)

    @on_ranks(3, statuses=[0, 0, -signal.SIGKILL])
    def test_a_dead_rank_fails_waits_and_futures(self):
        group = dist.new_group()
        if self.rank == 2:
            self.await_post("started0", "started1")
            os.kill(os.getpid(), signal.SIGKILL)
        future = dist.all_reduce(ones(1), group=group, async_op=True).get_future()
        self.post(f"started{self.rank}")
        with self.assertRaisesRegex(tutti.LostError, "rank 2 is lost"):
            dist.recv(ones(1), 2)
        with self.assertRaisesRegex(RuntimeError, "rank 2 is lost"):
            future.wait()

    @on_ranks(2)
    def test_ctrl_c_ends_a_wait_on_all_ranks(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for call in lambda group: dist.barrier(group), lambda group: dist.recv(ones(1), 1, group):
            group = dist.new_group()
            if self.rank == 0:
                threading.Thread(target=self.interrupt_a_wait, args=[group]).start()
                with self.assertRaises(KeyboardInterrupt):
                    call(group)
            else:
                with self.assertRaisesRegex(tutti.AbortedError, "rank 0, .* has aborted"):
                    dist.recv(ones(1), 0, group)

    def interrupt_a_wait(self, group):
        self.eventually(lambda: group._queue.collectives or group._queue.transfers)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()

    @on_ranks(2)
    def test_another_thread_aborts_the_group(self):
        world = dist.group.WORLD
        if self.rank == 0:
            threading.Thread(target=lambda: (self.eventually(lambda: world._queue.transfers), world.abort())).start()
        with self.assertRaisesRegex(tutti.AbortedError, "rank 0, .* has aborted"):
            dist.recv(ones(1), 1 - self.rank)


if __name__ == "__main__":
    main()
