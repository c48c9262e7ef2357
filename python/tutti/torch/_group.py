"""The ProcessGroup: c10d's methods, and the life of a group.

It is written in Python so that one wheel serves every build of PyTorch. c10d's C++ calls back into the methods that
DDP and the functional collectives need."""

import atexit
import functools
import math
import os
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch._C import _is_tracing
from torch.autograd import profiler
from torch.distributed.distributed_c10d import AllgatherOptions

from tutti._library import integer, interruptible
from tutti._structs import tutti_status
from tutti.torch import _comm
from tutti.torch._calls import Calls
from tutti.torch._comm import Call, Comm, Options, Runtime
from tutti.torch._compile import never_compiled
from tutti.torch._errors import InvalidError, UnsupportedError, check
from tutti.torch._rendezvous import join
from tutti.torch._tensors import only, type_of
from tutti.torch._work import Operation, Queue, Work

CPU = torch.device("cpu")
# How long a send or receive that nobody has waited for may delay the end of its group, and any operation the exit.
GRACE_SECONDS = 2.0
Tensors = Sequence[Tensor]

_open_queues: set[Queue] = set()
_complete = Work()


def options_of(kind: Any, names: str, given: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """c10d's methods take either a struct of options, or some of its fields, which `names` lists."""
    if given and type(given[0]) is kind:
        return given[0]
    if "opts" in keywords:
        return keywords["opts"]
    options = kind()
    for name, value in [*zip([*names.split(), "timeout"], given), *keywords.items()]:
        if value is not None:
            setattr(options, {"op": "reduceOp", "root": "rootRank"}.get(name, name), value)
    return options


def check_tag(tag: int) -> int:
    if not 0 <= tag < 1 << 31:
        raise InvalidError(f"tag: expected 0 to {(1 << 31) - 1}, found {tag}")
    return tag


def pairs(outputs: Sequence[Any], inputs: Tensors) -> Any:
    if len(outputs) != len(inputs):
        raise InvalidError(f"expected an output for each of the {len(inputs)} inputs, found {len(outputs)}")
    return zip(outputs, inputs)


@never_compiled
class ProcessGroupTutti(dist.ProcessGroup):  # type: ignore[misc]
    def __init__(self, store: dist.Store, rank: int, size: int, comm: Comm):
        super().__init__(rank, size)
        self._store, self._calls, self._queue = store, Calls(rank, size), Queue(comm)
        self._name = self._description = ""
        self._sequence_number = 0
        self._coalesced: list[Operation] | None = None
        _open_queues.add(self._queue)

    def _begin(self, outputs: Any, options: Any) -> Operation:
        """A call that blocks may read what an earlier one writes, so those are completed first."""
        if self._queue.collectives and not options.asyncOp:
            self._queue.finish_collectives()
        return Operation(self._queue, outputs)

    def _run(self, name: str, operation: Operation, options: Any, call: Call) -> Work:
        """No `options` means a send or a receive."""
        if profiler._is_profiler_enabled and name:
            with profiler.record_function(f"tutti:{name}"):
                return self._run("", operation, options, call)
        if _is_tracing():
            raise UnsupportedError("torch.jit.trace() cannot record communication. Use torch.export or torch.compile.")
        queue = self._queue
        queue.start(operation, options is not None, call[0], call[1:])
        self._sequence_number += 1
        if options is not None:
            if operation.request:
                operation.seconds = max(options.timeout.total_seconds(), 0)
            if not options.asyncOp:
                if operation.request or operation.error:
                    operation.wait()
                return _complete
        operation.hold_storages()
        if not queue.thread:
            queue.start_thread()
        if self._coalesced is not None:
            self._coalesced.append(operation)
        return Work(operation)

    # Collectives.

    def allreduce(self, tensors: Tensors, *given: Any, **keywords: Any) -> Work:
        options, tensor = options_of(dist.AllreduceOptions, "op", given, keywords), only(tensors)
        operation = self._begin([tensor], options)
        return self._run("all_reduce", operation, options, self._calls.all_reduce(operation, tensor, options.reduceOp))

    def allreduce_coalesced(self, tensors: Tensors, opts: Any = None) -> Work:
        options = opts or dist.AllreduceCoalescedOptions()
        operation = self._begin(list(tensors), options)
        calls = [self._calls.all_reduce(operation, each, options.reduceOp) for each in tensors]
        return self._run("all_reduce", operation, options, (_comm.grouped, calls))

    def reduce(self, tensors: Tensors, *given: Any, **keywords: Any) -> Work:
        options, tensor = options_of(dist.ReduceOptions, "root op", given, keywords), only(tensors)
        operation = self._begin([tensor], options)
        call = self._calls.reduce(operation, tensor, tensor, options.reduceOp, options.rootRank)
        return self._run("reduce", operation, options, call)

    def broadcast(self, tensors: Tensors, *given: Any, **keywords: Any) -> Work:
        options, tensor = options_of(dist.BroadcastOptions, "root", given, keywords), only(tensors)
        operation = self._begin([tensor], options)
        return self._run("broadcast", operation, options, self._calls.broadcast(operation, tensor, options.rootRank))

    def allgather(self, outputs: Any, inputs: Any, *given: Any, **keywords: Any) -> Work:
        options = options_of(AllgatherOptions, "", given, keywords)
        outputs = outputs if isinstance(inputs, Tensor) else only(outputs)
        operation = self._begin(list(outputs), options)
        return self._run("all_gather", operation, options,
                         self._calls.all_gather_list(operation, outputs, only(inputs)))

    def allgather_coalesced(self, output_lists: Sequence[Tensors], input_list: Tensors, opts: Any = None) -> Work:
        """`output_lists` has a list for each rank, with a tensor for each input."""
        options = opts or AllgatherOptions()
        if len(output_lists) != self._calls.size or any(len(each) != len(input_list) for each in output_lists):
            raise InvalidError(f"expected a list of {len(input_list)} outputs for each of the {self._calls.size} "
                               f"ranks, found lists of {[len(each) for each in output_lists]}")
        operation = self._begin([tensor for each in output_lists for tensor in each], options)
        calls = [self._calls.all_gather_list(operation, *each) for each in zip(zip(*output_lists), input_list)]
        return self._run("all_gather", operation, options, (_comm.grouped, calls))

    def all_gather_single(self, output: Tensor, input: Tensor, opts: Any = None) -> Work:
        options = opts or AllgatherOptions()
        operation = self._begin([output], options)
        return self._run("all_gather", operation, options, self._calls.all_gather(operation, output, input))

    def all_gather_single_coalesced(self, outputs: Tensors, inputs: Tensors, opts: Any = None) -> Work:
        options = opts or AllgatherOptions()
        operation = self._begin(list(outputs), options)
        calls = [self._calls.all_gather(operation, *each) for each in pairs(outputs, inputs)]
        return self._run("all_gather", operation, options, (_comm.grouped, calls))

    def gather(self, outputs: Any, inputs: Any, *given: Any, **keywords: Any) -> Work:
        options = options_of(dist.GatherOptions, "root", given, keywords)
        outputs = outputs if isinstance(inputs, Tensor) or not outputs else only(outputs)
        operation = self._begin(list(outputs), options)
        return self._run("gather", operation, options,
                         self._calls.gather(operation, outputs, only(inputs), options.rootRank))

    def scatter(self, outputs: Any, inputs: Any, *given: Any, **keywords: Any) -> Work:
        options, output = options_of(dist.ScatterOptions, "root", given, keywords), only(outputs)
        inputs = inputs if isinstance(outputs, Tensor) or not inputs else only(inputs)
        operation = self._begin([output], options)
        return self._run("scatter", operation, options,
                         self._calls.scatter(operation, output, inputs, options.rootRank))

    def reduce_scatter(self, outputs: Any, inputs: Any, *given: Any, **keywords: Any) -> Work:
        options, output = options_of(dist.ReduceScatterOptions, "op", given, keywords), only(outputs)
        inputs = inputs if isinstance(outputs, Tensor) else only(inputs)
        operation = self._begin([output], options)
        return self._run("reduce_scatter", operation, options,
                         self._calls.reduce_scatter_list(operation, output, inputs, options.reduceOp))

    def reduce_scatter_single(self, output: Tensor, input: Tensor, opts: Any = None) -> Work:
        options = opts or dist.ReduceScatterOptions()
        operation = self._begin([output], options)
        return self._run("reduce_scatter", operation, options,
                         self._calls.reduce_scatter(operation, output, input, options.reduceOp))

    def reduce_scatter_single_coalesced(self, outputs: Tensors, inputs: Tensors, opts: Any = None) -> Work:
        options = opts or dist.ReduceScatterOptions()
        operation = self._begin(list(outputs), options)
        calls = [self._calls.reduce_scatter(operation, output, input, options.reduceOp)
                 for output, input in pairs(outputs, inputs)]
        return self._run("reduce_scatter", operation, options, (_comm.grouped, calls))

    def all_to_all_single(self, output: Tensor, input: Tensor, output_split_sizes: Sequence[int] | None,
                          input_split_sizes: Sequence[int] | None, *given: Any, **keywords: Any) -> Work:
        options = options_of(dist.AllToAllOptions, "", given, keywords)
        operation = self._begin([output], options)
        return self._run("all_to_all", operation, options,
                         self._calls.all_to_all(operation, output, input, output_split_sizes, input_split_sizes))

    def alltoall(self, outputs: Tensors, inputs: Tensors, *given: Any, **keywords: Any) -> Work:
        options = options_of(dist.AllToAllOptions, "", given, keywords)
        operation = self._begin(list(outputs), options)
        return self._run("all_to_all", operation, options, self._calls.all_to_all_list(operation, outputs, inputs))

    def barrier(self, *given: Any, **keywords: Any) -> Work:
        options = options_of(dist.BarrierOptions, "", given, keywords)
        return self._run("barrier", self._begin([], options), options, (_comm.barrier,))

    def monitored_barrier(self, timeout: timedelta | None = None, wait_all_ranks: bool = False) -> None:
        """Every barrier names all ranks that are missing. Here, a timeout of 0 does not stand for the group's."""
        self.barrier(None if timeout is None else max(timeout, timedelta(milliseconds=1))).wait()

    # Their names before PyTorch 2.13.
    _allgather_base = all_gather_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    _reduce_scatter_base = reduce_scatter_single
    reduce_scatter_tensor_coalesced = reduce_scatter_single_coalesced
    alltoall_base = all_to_all_single

    # Sends and receives.

    def send(self, tensors: Tensors, dstRank: int, tag: int) -> Work:
        tensor = only(tensors)
        operation = Operation(self._queue, [tensor])
        return self._run("send", operation, None, (
            _comm.send, operation.address(tensor, True, False), tensor.numel(), type_of(tensor),
            self._calls.check_rank("target", dstRank), check_tag(tag)))

    def recv(self, tensors: Tensors, srcRank: int, tag: int) -> Work:
        return self._receive(only(tensors), self._calls.check_rank("source", srcRank), tag)

    def recv_anysource(self, tensors: Tensors, tag: int) -> Work:
        return self._receive(only(tensors), _comm.ANY_SOURCE, tag)

    def _receive(self, tensor: Tensor, source: int, tag: int) -> Work:
        operation = Operation(self._queue, [tensor])
        operation.source, operation.status = source, tutti_status() if source == _comm.ANY_SOURCE else None
        return self._run("recv", operation, None, (
            _comm.recv, operation.address(tensor, False, True), tensor.numel(), type_of(tensor), source,
            check_tag(tag), operation.status))

    def _start_coalescing(self, device: torch.device) -> None:
        self._coalesced = []

    def _end_coalescing(self, device: torch.device) -> Work:
        operations, self._coalesced = self._coalesced or [], None
        return Work(*operations)

    # The life of the group.

    def set_timeout(self, timeout: timedelta) -> None:
        comm = self._queue.open_comm()
        check(_comm.set_timeout(comm, timeout.total_seconds()))
        comm.seconds = timeout.total_seconds()

    def shutdown(self) -> None:
        self._queue.close("the process group is destroyed", math.inf, GRACE_SECONDS)
        _open_queues.discard(self._queue)

    def abort(self) -> None:
        self._queue.abort()
        self.shutdown()

    def get_group_store(self) -> dist.Store:
        return self._store

    def getBackendName(self) -> str:
        return "tutti"

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    def _set_sequence_number_for_group(self) -> None:
        """All ranks count from 0."""

    def _get_sequence_number_for_group(self) -> int:
        return self._sequence_number

    # The group is also its own back end for the CPU.

    _get_backend_name = getBackendName
    _set_default_timeout = set_timeout
    _device_types = [CPU]
    supports_splitting = supports_coalescing = supports_time_estimate = False

    def _get_backend(self, device: torch.device) -> "ProcessGroupTutti":
        if device.type != "cpu":
            raise UnsupportedError(f"tutti takes only CPU tensors from PyTorch, so it has no back end for {device}")
        return self

    def supports_tensor_alloc(self, device: torch.device) -> bool:
        return bool(device.type == "cpu")

    def allocate_tensor(self, size: int, *, dtype: torch.dtype, device: torch.device = CPU) -> Tensor:
        comm = self._get_backend(device)._queue.open_comm()
        if not size:
            return torch.empty(0, dtype=dtype, device=device)
        buffer = comm.allocate(integer("the size in bytes", size * dtype.itemsize, bits=64))
        return torch.frombuffer(buffer, dtype=dtype)


@never_compiled
def zeros(*size: Any, dtype: torch.dtype | None = None, group: dist.ProcessGroup | None = None) -> Tensor:
    """Like torch.zeros(), but in memory that the other ranks of this host access directly, with no copy. It is not a
    collective. The tensor may outlive the group."""
    group = group or dist.group.WORLD
    if not isinstance(group, ProcessGroupTutti):
        raise InvalidError("expected a process group with the back end tutti, found "
                           f"{'none' if group is None else 'another'}")
    like = torch.empty(*size, dtype=dtype, device="meta")
    return group.allocate_tensor(like.numel(), dtype=like.dtype).view(like.shape).detach()


def shared_runtime(options: Options | None) -> Runtime | None:
    """A subgroup uses the connections and the shared memory of the default group, if it can."""
    world = dist.group.WORLD
    comm = world._queue.comm if isinstance(world, ProcessGroupTutti) else None
    return comm.runtime if comm and (not options or options.network == comm.runtime.network) else None


@never_compiled
def create(arguments: Any, options: Options | None) -> ProcessGroupTutti:
    if not isinstance(options, Options | None):
        raise InvalidError(f"expected tutti.torch.Options as the pg_options, found {type(options).__name__}")
    rank, size, seconds = arguments.group_rank, arguments.group_size, arguments.timeout.total_seconds()
    if seconds <= 0:
        raise InvalidError(f"expected a timeout above 0 seconds, found {seconds:g}")
    processes, runtime = arguments.global_ranks_in_group, shared_runtime(options)
    options = options or (dist.group.WORLD._queue.open_comm().options if runtime else Options())
    if not runtime:
        processes, runtime = [], join(arguments.store, rank, size, seconds, options)
    comm = interruptible(functools.partial(Comm, runtime, processes, arguments.group_id, seconds, options), None)
    return ProcessGroupTutti(arguments.store, rank, size, comm)


@atexit.register
def close_all() -> None:
    """The completion threads must end before the interpreter does."""
    while _open_queues:
        _open_queues.pop().close("the process is exiting", GRACE_SECONDS, GRACE_SECONDS)


def disown_all() -> None:
    while _open_queues:
        _open_queues.pop().disown()


os.register_at_fork(after_in_child=disown_all)
