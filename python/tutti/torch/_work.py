"""Operations in flight, and the Work objects and futures that stand for them.

The library's progress thread moves the data. What is left for Python is to see that a request is complete, copy staged
results back and complete the future. Whoever waits does that. For a future or a dropped Work, a thread does."""

import contextlib
import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Sequence
from ctypes import c_bool, c_void_p
from datetime import timedelta
from queue import SimpleQueue
from typing import Any

import torch
import torch.distributed as dist
from torch.futures import Future

from tutti._structs import tutti_status
from tutti.torch import _comm
from tutti.torch._compile import never_compiled
from tutti.torch._errors import AbortedError, InvalidError, TimeoutError, take
from tutti.torch._tensors import Buffers

# Python handles Ctrl-C only between calls into C, so no wait there is longer than this.
WAIT_SECONDS = 0.05
# How long the completion thread waits for its oldest operation before it looks at the others.
TURN_SECONDS = 0.002


class Operation(Buffers):
    __slots__ = ("queue", "comm", "number", "request", "has_ended", "lock", "is_done", "error", "outputs", "promises",
                 "is_watched", "seconds", "status", "source")

    def __init__(self, queue: "Queue", outputs: Any):
        self.held, self.copies = [], []
        self.queue, self.outputs = queue, outputs
        self.comm: _comm.Comm | None = None
        self.number = 0  # That of a collective, from 1.
        self.request, self.has_ended = c_void_p(), c_bool()
        self.lock = threading.RLock()  # A request takes one waiter at a time.
        self.is_done = self.is_watched = False
        self.error: BaseException | None = None
        self.promises: list[Future[Any]] = []
        self.seconds = 0.0  # A timeout in place of the group's.
        self.status: tutti_status | None = None  # That of a receive from any rank.
        self.source: int | None = None  # That of another receive.

    def advance(self, seconds: float) -> bool:
        """Waits for about that long at most, and tells if the operation is done. Collectives are done in order, so
        that the results of all earlier ones are in place after a barrier."""
        while self.number and (first := self.queue.oldest()) and first.number < self.number:
            if not first.advance(seconds):
                return False
        if not self.lock.acquire(True, seconds):
            return False
        try:
            if not self.is_done:
                self._wait(seconds)
            return self.is_done
        finally:
            self.lock.release()

    def _wait(self, seconds: float) -> None:
        comm = self.comm
        assert comm is not None
        try:
            if self.seconds:
                _comm.set_timeout(comm, self.seconds)
            error = None if self.has_ended.value else _comm.wait_for(self.request, seconds, self.has_ended)
            if self.seconds:
                _comm.set_timeout(comm, comm.seconds)
        except BaseException:
            comm.abort()
            self.finish(AbortedError("the wait was interrupted"))
            raise
        if self.has_ended.value:
            self.finish(take(error) if error else None)

    def finish(self, error: BaseException | None) -> None:
        if self.is_done:  # A signal handler has waited for it.
            return
        if not error and self.status and self.status.count != self.outputs[0].numel():
            self.queue.abort()
            error = InvalidError(f"expected {self.outputs[0].numel()} elements, but rank {self.status.source} has sent "
                                 f"{self.status.count}")
        if self.copies and not error:
            try:
                self.copy_back()
            except Exception as failure:
                error = failure
        # In this order, Ctrl-C at any point leaves no operation in the queue that is done.
        if not self.number:
            self.queue.transfers.discard(self)
        elif self in self.queue.collectives:
            self.queue.collectives.remove(self)
        self.error, self.is_done, self.comm, self.held, self.copies = error, True, None, [], []
        if self.promises:
            self._complete_futures()

    def _complete_futures(self) -> None:
        """Two threads may do this at once."""
        with contextlib.suppress(IndexError):
            while True:
                self.promises.pop(0).set_result(self.error or self.outputs)

    def wait(self, seconds: float = math.inf) -> None:
        try:
            deadline, left = time.monotonic() + seconds, seconds
            while not self.advance(left if left < WAIT_SECONDS else WAIT_SECONDS):
                if (left := deadline - time.monotonic()) <= 0:
                    break
        except BaseException:  # Such as Ctrl-C. The other ranks then need not wait for the timeout.
            self.queue.abort()
            raise
        if not self.is_done:
            raise TimeoutError(f"the timeout of {seconds:g} s for this wait has passed, and the work is still pending")
        if self.error:
            raise self.error

    def get_future(self) -> "Future[Any]":
        if threading.current_thread() is self.queue.thread:
            # A callback may go on to wait for this future, which then no thread would complete.
            while not self.advance(WAIT_SECONDS):
                pass
        promise: Future[Any] = Future()
        future = promise.then(unwrap)
        self.promises.append(promise)
        if self.is_done:
            self._complete_futures()
        else:
            self.watch()
        return future

    def watch(self) -> None:
        """Leaves the waiting to the completion thread. It is safe in __del__()."""
        if not self.is_watched:
            self.is_watched = True
            self.queue.watched.put(self)


def unwrap(promise: "Future[Any]") -> Any:
    """Only a callback that raises gives a future an error that C++, and so DDP, can see."""
    value = promise.value()
    if isinstance(value, BaseException):
        raise value
    return value


class Queue:
    """A communicator and its pending operations."""

    def __init__(self, comm: _comm.Comm):
        self.comm: _comm.Comm | None = comm
        self.why_closed = ""
        self.numbers = itertools.count(1)
        self.collectives: deque[Operation] = deque()
        self.transfers: set[Operation] = set()
        self.watched: SimpleQueue[Operation | None] = SimpleQueue()
        self.thread: threading.Thread | None = None
        self.start_lock = threading.RLock()  # The library takes a rank's collectives one at a time.

    def open_comm(self) -> _comm.Comm:
        comm = self.comm
        if comm is None:
            raise InvalidError(self.why_closed)
        return comm

    def oldest(self) -> Operation | None:
        try:
            return self.collectives[0] if self.collectives else None
        except IndexError:  # Another thread has just finished the last.
            return None

    def start(self, operation: Operation, is_collective: bool, call: Any, arguments: Sequence[Any]) -> None:
        comm = operation.comm = self.open_comm()
        try:
            with self.start_lock:
                error = call(comm, *arguments, None, operation.request)
                if operation.request:
                    if is_collective:
                        operation.number = next(self.numbers)
                        self.collectives.append(operation)
                    else:
                        self.transfers.add(operation)
                    return
        except BaseException:  # The call may be pending, and nothing would keep its tensors alive.
            comm.abort()
            raise
        operation.comm = None
        del comm  # The traceback must not keep the communicator.
        if error:
            raise take(error)
        if is_collective and self.collectives:
            self.finish_collectives()
        operation.finish(None)

    def finish_collectives(self) -> None:
        try:
            for operation in list(self.collectives):
                while not operation.is_done:
                    operation.advance(WAIT_SECONDS)
        except BaseException:
            self.abort()
            raise

    def start_thread(self) -> None:
        with self.start_lock:
            if not self.thread:
                thread = threading.Thread(target=self._complete, name="tutti", daemon=True)
                thread.start()
                self.thread = thread

    def _complete(self) -> None:
        operations: list[Operation] = []
        while True:
            if operations and self.watched.empty():
                if operations[0].advance(TURN_SECONDS):
                    del operations[0]
                else:
                    operations[1:] = [each for each in operations[1:]
                                      if (each.number and operations[0].number) or not each.advance(0)]
            elif operation := self.watched.get():
                operations.append(operation)
                del operation
            else:
                return

    def abort(self) -> None:
        if comm := self.comm:
            comm.abort()

    def close(self, why: str, collective_seconds: float, transfer_seconds: float) -> None:
        """Gives pending operations that long to complete, and then makes them fail."""
        comm, self.why_closed, self.comm = self.comm, self.why_closed or why, None
        if comm is None:
            return
        try:
            for pending, seconds in (self.collectives, collective_seconds), (self.transfers, transfer_seconds):
                deadline = time.monotonic() + seconds
                for operation in list(pending):
                    while time.monotonic() < deadline and not operation.advance(WAIT_SECONDS):
                        pass
        finally:
            for operation in [*self.collectives, *self.transfers]:
                comm.abort()
                while not operation.advance(WAIT_SECONDS):
                    pass
            self.watched.put(None)
            if self.thread and self.thread is not threading.current_thread():
                self.thread.join()

    def disown(self) -> None:
        """For a forked child, which has neither the threads nor the shared buffers."""
        self.comm = self.thread = None
        self.why_closed = "a forked process cannot use its parent's process group"
        for operation in [*self.collectives, *self.transfers]:
            operation.lock, operation.is_done, operation.error = threading.RLock(), True, InvalidError(self.why_closed)
        self.collectives.clear()
        self.transfers.clear()


@never_compiled
class Work(dist.Work):  # type: ignore[misc]
    """One operation, or those of a coalescing manager."""

    def __init__(self, *operations: Operation):
        dist.Work.__init__(self)
        self.operations = operations

    def __del__(self) -> None:
        for operation in self.operations:
            if not operation.is_done:
                operation.watch()

    def wait(self, timeout: timedelta | None = None) -> bool:
        """Zero means that only the group's timeout holds."""
        seconds = timeout.total_seconds() if timeout else 0
        for operation in self.operations:
            operation.wait(seconds if seconds > 0 else math.inf)
        return True

    def synchronize(self) -> None:
        self.wait()

    block_current_stream = synchronize

    def is_completed(self) -> bool:
        return all(each.is_done or each.advance(0) for each in self.operations)

    def exception(self) -> BaseException | None:
        return next((each.error for each in self.operations if each.error), None)

    def is_success(self) -> bool:
        return self.exception() is None

    def result(self) -> list[torch.Tensor]:
        self.wait()
        return [tensor for each in self.operations for tensor in each.outputs]

    def get_future(self) -> "Future[Any]":
        if len(self.operations) == 1:
            return self.operations[0].get_future()
        futures = [each.get_future() for each in self.operations]
        return torch.futures.collect_all(futures).then(lambda _: [one for each in futures for one in each.wait()])

    def _source_rank(self) -> int:
        self.wait()
        for operation in self.operations:
            if (source := operation.status.source if operation.status else operation.source) is not None:
                return int(source)
        raise InvalidError("only a receive has a source rank")

    source_rank = _source_rank
