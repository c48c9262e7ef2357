"""Runs test cases on several ranks. They are forked, so that PyTorch is imported once."""

import contextlib
import faulthandler
import functools
import multiprocessing
import os
import sys
import time
import unittest
import warnings
from datetime import timedelta

import torch
import torch._dynamo  # Else each rank would take seconds to import it.
import torch.distributed as dist
import torch.distributed.tensor
from support import ScratchTest

FORK = multiprocessing.get_context("fork")
TIMEOUT_SECONDS = 300
torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
os.environ["GLOO_SOCKET_IFNAME"] = "lo"


def on_ranks(size, statuses=None, backend="tutti", **options):
    """Runs the case in each process of a new default group. `statuses` are their expected exit statuses."""
    def decorate(case):
        def run_rank(self, rank):
            faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True)
            warnings.simplefilter("ignore", FutureWarning)  # 2.13 deprecates the names that 2.10 has.
            self.rank, self.size = rank, size
            if backend:
                self.join(backend, **options)
            case(self)
            if dist.is_initialized():
                dist.destroy_process_group()

        @functools.wraps(case)
        def run(self):
            processes = [FORK.Process(target=run_rank, args=(self, rank), name=f"rank {rank}") for rank in range(size)]
            for process in processes:
                process.start()
            for process in processes:
                process.join()
            self.assertEqual([process.exitcode for process in processes], statuses or [0] * size)
        return run
    return decorate


@contextlib.contextmanager
def labelled(*labels):
    """Unlike subTest(), it stops the rank at its first failure."""
    try:
        yield
    except Exception:
        print("Failed with", *labels)
        raise


class RanksTest(ScratchTest):
    def join(self, backend="tutti", seconds=TIMEOUT_SECONDS, **options):
        store = dist.FileStore(str(self.folder / "store"), -1)
        dist.init_process_group(backend, store=store, rank=self.rank, world_size=self.size,
                                timeout=timedelta(seconds=seconds), **options)

    def post(self, name):
        """With await_post(), this orders the ranks without the back end."""
        (self.folder / name).touch()

    def await_post(self, *names):
        self.eventually(lambda: all((self.folder / name).exists() for name in names))

    def meet(self, name):
        self.post(f"{name}{self.rank}")
        self.await_post(*(f"{name}{rank}" for rank in range(self.size)))

    def eventually(self, condition):
        while not condition():
            time.sleep(0.002)

    def assert_same(self, found, wanted):
        if isinstance(found, list) and len(found) == len(wanted):
            for pair in zip(found, wanted):
                self.assert_same(*pair)
        elif not (torch.is_tensor(found) and found.dtype == wanted.dtype and found.equal(wanted)):  # That is quicker.
            torch.testing.assert_close(found, wanted, rtol=0, atol=0)


def main():
    sys.stdout.reconfigure(line_buffering=True)
    unittest.main()
