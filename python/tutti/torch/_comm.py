"""The functions of tutti/comm.h, and the objects that they create."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_bool, c_double, c_int, c_int64, c_void_p
from dataclasses import dataclass, field
from typing import Any

from tutti import _structs
from tutti._library import OUT, encode, function, take_error
from tutti.torch._compile import never_compiled
from tutti.torch._errors import check

ANY_SOURCE = -1


def communicating(name: str, *parameters: Any) -> Any:
    """Its first parameter is the communicator, and its last two are the stream and the request."""
    return function(f"tutti_comm_{name}", c_void_p, c_void_p, *parameters, c_void_p, OUT)


_ARRAYS = c_void_p, c_void_p, c_int64, c_int  # The input, the output, the count and the type.
_PARTS = c_void_p, POINTER(c_int64), POINTER(c_int64)
all_reduce = communicating("all_reduce", *_ARRAYS, c_int)
reduce = communicating("reduce", *_ARRAYS, c_int, c_int)
broadcast = communicating("broadcast", *_ARRAYS, c_int)
all_gather = communicating("all_gather", *_ARRAYS)
gather = communicating("gather", *_ARRAYS, c_int)
scatter = communicating("scatter", *_ARRAYS, c_int)
reduce_scatter = communicating("reduce_scatter", *_ARRAYS, c_int)
all_to_all = communicating("all_to_all", *_ARRAYS)
all_to_all_v = communicating("all_to_all_v", *_PARTS, *_PARTS, c_int)
barrier = communicating("barrier")
send = communicating("send", c_void_p, c_int64, c_int, c_int, c_int)
recv = communicating("recv", c_void_p, c_int64, c_int, c_int, c_int, POINTER(_structs.tutti_status))
wait_for = function("tutti_request_wait_for", c_void_p, c_void_p, c_double, POINTER(c_bool))
set_timeout = function("tutti_comm_set_timeout", c_void_p, c_void_p, c_double)

_group_start = function("tutti_comm_group_start", None, c_void_p)
_group_end = communicating("group_end")
_abort = function("tutti_comm_abort", None, c_void_p)
_check = function("tutti_comm_check", c_void_p, c_void_p)
_create_runtime = function("tutti_runtime_create", c_void_p, POINTER(_structs.tutti_runtime_options), OUT)
_create = function("tutti_comm_create", c_void_p, c_void_p, POINTER(_structs.tutti_comm_options), OUT)
_allocate = function("tutti_comm_allocate", c_void_p, c_void_p, c_int64, OUT)
_region_address = function("tutti_region_address", c_void_p, c_void_p)

Call = tuple[Any, ...]  # One of those functions, and its arguments between the communicator and the stream.


def grouped(comm: "Comm", calls: Sequence[Call], stream: None, request: c_void_p) -> int | None:
    """Starts the calls together. It has the form of the functions above."""
    _group_start(comm)
    try:
        for call, *arguments in calls:
            if error := call(comm, *arguments, None, None):
                take_error(error)  # The end of the group reports it.
    finally:
        error = _group_end(comm, stream, request)
    return error  # type: ignore[no-any-return]


def variable(name: str) -> Any:
    return field(default_factory=lambda: os.environ.get(name) or None)


@dataclass(frozen=True)
class Options:
    """The `pg_options` of init_process_group() and new_group(). The first three are those of tutti_job_options."""

    transport: str | None = variable("TUTTI_TRANSPORT")
    interface: str | None = variable("TUTTI_INTERFACE")
    adapters: str | None = variable("TUTTI_ADAPTERS")
    reproducible: bool = False

    @property
    def network(self) -> tuple[str | None, str | None, str | None]:
        return self.transport, self.interface, self.adapters


@never_compiled
class Owned(c_void_p):
    """An object of the library that is freed with its last reference, so never during a call that uses it. A forked
    child does not free it, since the memory and the connections are still its parent's."""

    free: Callable[[c_void_p], None]

    def __init__(self) -> None:
        super().__init__()
        self.pid = os.getpid()

    def __del__(self, getpid: Callable[[], int] = os.getpid) -> None:
        if self.value and self.pid == getpid():
            self.free(self)


class Runtime(Owned):
    free = function("tutti_runtime_free", None, c_void_p)

    def __init__(self, exchange: _structs.tutti_exchange | None, seconds: float, options: Options):
        """Without an exchange it joins the launcher's job."""
        super().__init__()
        self.exchange, self.network = exchange, options.network
        job = _structs.tutti_job_options(ctypes.pointer(exchange) if exchange else None,
                                         *(encode(each) if each else None for each in options.network))
        check(_create_runtime(_structs.tutti_runtime_options(timeout_seconds=seconds, job=ctypes.addressof(job)), self))


class Region(Owned):
    free = function("tutti_region_free", None, c_void_p)


class Comm(Owned):
    free = function("tutti_comm_free", None, c_void_p)

    def __init__(self, runtime: Runtime, processes: Sequence[int], name: str, seconds: float, options: Options):
        """No `processes` means all."""
        super().__init__()
        self.runtime, self.seconds, self.options = runtime, seconds, options
        members = (c_int * len(processes))(*processes) if processes else None
        check(_create(runtime, _structs.tutti_comm_options(members, len(processes), encode(name), seconds,
                                                           reproducible=options.reproducible), self))

    def abort(self) -> None:
        """Breaks the communicator. When this returns, no call of it uses a tensor."""
        _abort(self)
        if error := _check(self):
            take_error(error)

    def allocate(self, size: int) -> Any:
        """Gives a buffer of shared memory, which owns its region."""
        region = Region()
        check(_allocate(self, size, region))
        buffer = (ctypes.c_char * size).from_address(_region_address(region))
        setattr(buffer, "region", region)
        return buffer
