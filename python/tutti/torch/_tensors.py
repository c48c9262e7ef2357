"""Turns tensors and reducers into the addresses, types and reducers of the communicator."""

from collections.abc import Sequence
from ctypes import c_int64
from typing import Any

import torch
from torch import Tensor
from torch.distributed import ReduceOp

from tutti._library import Names
from tutti.torch._errors import InvalidError, UnsupportedError

TYPES = {getattr(torch, theirs): Names("type").value(ours) for theirs, ours in dict(
    bool="pred", int8="s8", int16="s16", int32="s32", int64="s64", uint8="u8", uint16="u16", uint32="u32", uint64="u64",
    float16="f16", bfloat16="bf16", float32="f32", float64="f64", complex64="c64", complex128="c128",
    float8_e5m2="f8e5m2", float8_e4m3fn="f8e4m3fn", float8_e5m2fnuz="f8e5m2fnuz", float8_e4m3fnuz="f8e4m3fnuz",
    float8_e8m0fnu="f8e8m0fnu").items()}
# Any other type is moved as integers of its size.
TYPES_BY_SIZE = {each.itemsize: TYPES[each] for each in (torch.uint8, torch.uint16, torch.uint32, torch.uint64)}

SUM, PRODUCT, MIN, MAX, AND, OR, XOR, _, MEAN = range(1, 10)  # tutti_reducer
PLAIN_SUM, PREMUL_SUM = ReduceOp.RedOpType.SUM, int(ReduceOp.RedOpType.PREMUL_SUM)
REDUCERS = {int(getattr(ReduceOp.RedOpType, name)): reducer for name, reducer in dict(
    SUM=SUM, AVG=MEAN, PRODUCT=PRODUCT, MIN=MIN, MAX=MAX, BAND=AND, BOR=OR, BXOR=XOR, PREMUL_SUM=SUM).items()}
LOGICAL = {SUM: OR, MAX: OR, PRODUCT: AND, MIN: AND}
STRIDED = torch.strided


def type_of(tensor: Tensor) -> int:
    return TYPES.get(tensor.dtype) or TYPES_BY_SIZE[tensor.element_size()]


def only(items: Sequence[Any] | Tensor) -> Any:
    """c10d wraps most arguments in a list, from the time when a process could have a tensor on each of its GPUs."""
    if type(items) is not list and isinstance(items, Tensor):
        return items
    if len(items) != 1:
        raise InvalidError(f"expected one tensor or list for this process, found {len(items)}")
    return items[0]


def dense(tensor: Tensor) -> Tensor:
    """Gives the tensor that has the data, or says why tutti cannot take it."""
    if type(tensor) is not Tensor:
        if hasattr(tensor, "trigger_wait"):  # The result of a functional collective.
            return dense(tensor.trigger_wait())
        if type(tensor).__torch_dispatch__ is not Tensor.__torch_dispatch__:
            raise UnsupportedError(f"tutti takes plain tensors, but this is a {type(tensor).__name__}. "
                                   "Pass the local tensor that has its data.")
    if not tensor.is_cpu:
        raise UnsupportedError(f"tutti takes only CPU tensors from PyTorch, but this one is on {tensor.device}. "
                               "Use a group with another back end for it.")
    if tensor.layout is not STRIDED or tensor.is_nested or tensor.is_quantized:
        kind = "nested" if tensor.is_nested else "quantized" if tensor.is_quantized else tensor.layout
        raise UnsupportedError(f"tutti takes only dense tensors, but this one is {kind}. Convert it first, or use a "
                               "group with Gloo for it.")
    return tensor


def expect(tensor: Tensor, name: str, count: int | None, dtype: torch.dtype) -> None:
    if tensor.dtype is not dtype or count not in (None, tensor.numel()):
        raise InvalidError(f"expected {name} with {'' if count is None else f'{count} '}elements of {dtype}, "
                           f"found {tensor.numel()} of {tensor.dtype}")


def expect_list(tensors: Sequence[Tensor], name: str, size: int, count: int | None, dtype: torch.dtype) -> None:
    if len(tensors) != size:
        raise InvalidError(f"expected an {name} for each of the {size} ranks, found {len(tensors)}")
    for rank, tensor in enumerate(tensors):
        expect(dense(tensor), f"the {name} for rank {rank}", count, dtype)


def split_counts(tensor: Tensor, name: str, rows: Sequence[int] | None, size: int) -> Any:
    """Gives the number of elements for each rank. No `rows` means equal parts of the first dimension."""
    total = tensor.shape[0] if tensor.dim() else 1
    if not rows and total % size:
        raise InvalidError(f"the {total} rows of the {name} do not divide among {size} ranks")
    rows = rows or [total // size] * size
    if len(rows) != size or min(rows) < 0 or sum(rows) != total:
        raise InvalidError(f"expected {size} split sizes that add up to the {total} rows of the {name}, found {rows}")
    row = tensor.numel() // max(total, 1)
    return (c_int64 * size)(*(each * row for each in rows))


def reduction(op: ReduceOp, tensor: Tensor) -> tuple[int, int, int, Any]:
    """Gives the type, the number of its elements in one of the tensor's, the reducer, and the factor of PREMUL_SUM."""
    dtype = tensor.dtype
    if op == PLAIN_SUM and dtype is not torch.bool and dtype in TYPES:  # Asking for its kind takes longer.
        return TYPES[dtype], 1, SUM, None
    kind = op.op.value
    reducer, element, factor = REDUCERS.get(kind), TYPES.get(dtype), None
    if kind == PREMUL_SUM:
        factor = op.__getstate__()[1]
        if not (dtype.is_floating_point or dtype.is_complex):
            reducer = None
    if dtype is torch.complex32 and reducer in (SUM, MEAN):
        return TYPES[torch.float16], 2, reducer, factor
    if not reducer or not element:
        raise UnsupportedError(f"cannot reduce {dtype} with {op.op.name}")
    return element, 1, LOGICAL.get(reducer, reducer) if dtype is torch.bool else reducer, factor


class Buffers:
    """The memory of one operation. A tensor that is not contiguous goes through a copy that is."""

    __slots__ = "held", "copies"

    def __init__(self) -> None:
        self.held: list[Any] = []
        self.copies: list[tuple[Tensor, Tensor]] = []  # Where to and from, once the operation is complete.

    def address(self, tensor: Tensor, reads: bool, writes: bool, needs_copy: bool = False) -> int:
        tensor = dense(tensor)
        if needs_copy or not tensor.is_contiguous() or tensor.is_conj() or tensor.is_neg():
            staged = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
            if reads:
                staged.copy_(tensor.detach())
            if writes:
                self.copy_later(tensor, staged)
            tensor = staged
        self.held.append(tensor)
        address: int = tensor.data_ptr()
        return address

    def hold_storages(self) -> None:
        """The caller may give a tensor other memory while the operation is pending, as in `tensor.data = other`."""
        held = self.held
        held.extend([each.untyped_storage() for each in held])

    def scaled(self, tensor: Tensor, factor: Any) -> int:
        tensor = dense(tensor)
        factor = factor.item() if isinstance(factor, Tensor) else factor
        return self.address(tensor.detach() * factor, True, False)

    def pair(self, source: Tensor, target: Tensor, rank: int, factor: Any = None) -> tuple[int, int]:
        """Gives the addresses of an input and an output, which then overlap only if they are in place."""
        start = self.address(source, True, False) if factor is None else self.scaled(source, factor)
        other = self.address(target, False, True)
        size, other_size = source.nbytes, target.nbytes
        if start < other + other_size and other < start + size:
            shift = 0 if size == other_size else rank * (size if size < other_size else -other_size)
            if start - other != shift:
                start = self.address(source, True, False, needs_copy=True)
        return start, other

    def joined(self, tensors: Sequence[Tensor], writes: bool) -> Tensor:
        """Gives one tensor that stands for several of one size."""
        whole = torch.empty(len(tensors), tensors[0].numel(), dtype=tensors[0].dtype, device="cpu")
        for tensor, row in zip(map(dense, tensors), whole.unbind()):
            if writes:
                self.copy_later(tensor, row.view(tensor.shape))
            else:
                row.view(tensor.shape).copy_(tensor.detach())
        return whole

    def parts(self, tensors: Sequence[Tensor], writes: bool) -> tuple[int, Any, Any]:
        """Describes separate tensors as an address, and counts and offsets in elements."""
        size, array = tensors[0].element_size(), c_int64 * len(tensors)
        addresses = [self.address(each, not writes, writes, dense(each).data_ptr() % size != 0) for each in tensors]
        base = min(filter(None, addresses), default=0)
        return base, array(*map(Tensor.numel, tensors)), array(*(max(each - base, 0) // size for each in addresses))

    def repeated(self, tensor: Tensor, times: int) -> tuple[int, Any, Any]:
        """Like parts() for an input that goes to each rank."""
        array = c_int64 * times
        return self.address(tensor, True, False), array(*[tensor.numel()] * times), array()

    def copy_later(self, target: Tensor, source: Tensor) -> None:
        strides = target.stride()
        if 0 in strides and target.numel() and any(size > 1 for size, step in zip(target.shape, strides) if not step):
            raise InvalidError("cannot write to an expanded tensor, since its elements share memory")
        self.copies.append((target, source))

    def copy_back(self) -> None:
        with torch.inference_mode():  # This may be another thread, and the tensor one that only this mode can change.
            for target, source in self.copies:
                target.data.copy_(source)
