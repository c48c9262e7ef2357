"""Asynchronous work: overlap, futures, the lifetimes of tensors, and the life of a group."""

import gc
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import torch
import torch.distributed as dist
from forking import FORK, RanksTest, main, on_ranks
from torch.multiprocessing.reductions import StorageWeakRef

import tutti.torch

LONG = 1 << 20


def resources():
    return len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))


class Work(RanksTest):
    @on_ranks(2)
    def test_data_moves_while_the_caller_is_away(self):
        tensor = torch.ones(LONG)
        if self.rank == 0:
            work = dist.all_reduce(tensor, async_op=True)
            self.assertFalse(work.is_completed())
            self.post("started")
            self.await_post("finished")
            work.wait()
        else:
            self.await_post("started")
            dist.all_reduce(tensor)
            self.post("finished")
        self.assert_same(tensor, torch.full((LONG,), 2.0))

    @on_ranks(2)
    def test_futures_complete_with_no_wait(self):
        if self.rank:
            self.await_post("started")
        late = dist.irecv(letter := torch.zeros(1), 1 - self.rank).get_future()
        seen = []
        for value in range(20):
            tensor = torch.full((300, 2), float(value)).t()
            dist.all_reduce(tensor, async_op=True).get_future().then(lambda done: seen.append(done.value()[0].max()))
        self.post("started")
        self.eventually(lambda: len(seen) == 20)
        self.assertEqual(sorted(seen), list(range(0, 40, 2)))
        self.assertFalse(late.done())
        dist.barrier()
        dist.send(torch.ones(1), 1 - self.rank)
        self.eventually(late.done)
        self.assertEqual(letter, 1)

    @on_ranks(2)
    def test_a_callback_may_wait_for_another_collective(self):
        def again(done):
            return dist.all_reduce(done.value()[0], async_op=True).get_future().wait()[0]

        if self.rank:
            self.await_post("started")
        future = dist.all_reduce(torch.ones(LONG), async_op=True).get_future().then(again)
        self.post("started")
        self.assert_same(future.wait(), torch.full((LONG,), 4.0))

    @on_ranks(2)
    def test_tensors_live_as_long_as_their_work(self):
        tensor = torch.full((LONG,), 3.0)
        if self.rank == 0:
            alive = weakref.ref(tensor)
            dist.isend(tensor, 1)
            dist.all_reduce(tensor.clone(), async_op=True)
            del tensor
            gc.collect()
            self.assertIsNotNone(alive())
            self.post("dropped")
            self.eventually(lambda: alive() is None)
        else:
            self.await_post("dropped")
            dist.all_reduce(tensor)
            dist.recv(letter := torch.zeros(LONG), 0)
            self.assert_same((tensor, letter), (torch.full((LONG,), 6.0), torch.full((LONG,), 3.0)))

    @on_ranks(2)
    def test_memory_lives_on_when_its_tensor_gets_another(self):
        tensor = torch.full((LONG,), 3.0)
        if self.rank == 0:
            alive = StorageWeakRef(tensor.untyped_storage())
            work = dist.all_reduce(tensor, async_op=True)
            tensor.data = torch.empty(1)
            self.assertFalse(alive.expired())
            self.post("replaced")
            work.wait()
            self.assertTrue(alive.expired())
        else:
            self.await_post("replaced")
            dist.all_reduce(tensor)
            self.assert_same(tensor, torch.full((LONG,), 6.0))

    @on_ranks(2)
    def test_a_barrier_completes_earlier_work(self):
        for is_async in False, True:
            with torch.inference_mode():
                tensor = torch.ones(2, LONG).t()
            work = dist.all_reduce(tensor, async_op=True)
            if barrier := dist.barrier(async_op=is_async):
                barrier.wait()
            self.assert_same(tensor, torch.full((LONG, 2), 2.0))
            self.assertTrue(work.is_completed() and work.is_success())

    @on_ranks(2)
    def test_a_wait_that_times_out_can_be_repeated(self):
        if self.rank:
            self.await_post("timed out")
        work = dist.all_reduce(tensor := torch.ones(1), async_op=True)
        if self.rank == 0:
            with self.assertRaisesRegex(TimeoutError, "timeout of 0.05 s for this wait"):
                work.wait(timedelta(milliseconds=50))
            self.post("timed out")
        work.wait()
        self.assertEqual(tensor, 2)

    @on_ranks(2)
    def test_threads_use_groups_in_any_order(self):
        groups, tensors = [dist.new_group() for _ in range(2)], [torch.ones(LONG) for _ in range(2)]
        threads = [threading.Thread(target=lambda i=i: [dist.all_reduce(tensors[i], group=groups[i]) for _ in range(5)])
                   for i in (self.rank, 1 - self.rank)]
        for action in threading.Thread.start, threading.Thread.join:
            for thread in threads:
                action(thread)
        self.assert_same(tensors, [torch.full((LONG,), 32.0)] * 2)

    @on_ranks(2, seconds=60)
    def test_threads_share_a_group(self):
        tensors = list(torch.ones(600, 3))
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(dist.all_reduce, tensors))
        self.assert_same(torch.stack(tensors), torch.full((600, 3), 2.0))

    @on_ranks(3, backend=None)
    def test_groups_come_and_go_on_one_store(self):
        before = resources()
        for _ in range(4):
            self.join()
            world, group = dist.group.WORLD, dist.new_group()
            future = dist.all_reduce(tensor := torch.ones(LONG), group=group, async_op=True).get_future()
            dist.destroy_process_group()
            self.assert_same(future.value(), [torch.full((LONG,), 3.0)])
            with self.assertRaisesRegex(RuntimeError, "the process group is destroyed"):
                world.allreduce([tensor])
            self.eventually(lambda: resources() == before)

    @on_ranks(2)
    def test_destroying_a_group_ends_a_receive(self):
        work = dist.irecv(torch.zeros(1), 1 - self.rank)
        dist.destroy_process_group()
        with self.assertRaises(tutti.AbortedError):
            work.wait()

    @on_ranks(2)
    def test_a_forked_child_leaves_the_group_alone(self):
        held = [tutti.torch.zeros(LONG).fill_(1)]

        def child():
            with self.assertRaisesRegex(RuntimeError, "a forked process cannot use its parent's process group"):
                dist.barrier()
            held.clear()
            dist.destroy_process_group()
            gc.collect()

        work = dist.irecv(letter := torch.zeros(1), 1 - self.rank)
        process = FORK.Process(target=child)
        process.start()
        process.join()
        self.assertEqual(process.exitcode, 0)
        for batch in torch.utils.data.DataLoader(held[0][:6], 2, num_workers=1, multiprocessing_context=FORK):
            dist.all_reduce(batch)
            self.assert_same(batch, torch.full((2,), 2.0))
        dist.send(torch.ones(1), 1 - self.rank)
        work.wait()
        dist.all_reduce(held[0])
        self.assert_same((letter, held[0]), (torch.ones(1), torch.full((LONG,), 2.0)))

    @on_ranks(2)
    def test_shared_tensors_outlive_their_group(self):
        tensor = tutti.torch.zeros(3, 5, dtype=torch.int16)
        self.assert_same(tensor, torch.zeros(3, 5, dtype=torch.int16))
        with open("/proc/self/maps") as maps:
            ranges = [[int(end, 16) for end in line.split()[0].split("-")] for line in maps if "memfd:tutti" in line]
        self.assertTrue(any(first <= tensor.data_ptr() < last for first, last in ranges))
        dist.all_reduce(row := tensor.add_(1)[1])
        del tensor
        dist.destroy_process_group()
        gc.collect()
        self.assertEqual(row.add_(1).tolist(), [3] * 5)


if __name__ == "__main__":
    main()
