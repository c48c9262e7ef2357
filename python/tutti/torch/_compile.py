"""What torch.compile needs from a process group that is written in Python."""

import inspect
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch._C._distributed_c10d import _register_work, _resolve_process_group
from torch._C._dynamo import eval_frame

T = TypeVar("T")

_SKIP_ALL = eval_frame._FrameExecStrategy(eval_frame._FrameAction.SKIP, eval_frame._FrameAction.SKIP)


def never_compiled(target: T) -> T:
    """Keeps Dynamo out of a function or of a class's methods, and out of all that they call. After a graph break it
    would compile them as the user's code. torch.compiler.disable() would import Dynamo, and slow down every call."""
    for each in vars(target).values() if inspect.isclass(target) else [target]:
        if inspect.isfunction(each):
            eval_frame.set_code_exec_strategy(each.__code__, _SKIP_ALL)
            setattr(each, "_torchdynamo_disable", True)  # Nor may it be inlined.
    return target


def resolve(group: Any) -> Any:
    return _resolve_process_group(group) if isinstance(group, str) else group


def all_gather_into_tensor_out(input: Tensor, group_size: int, group_name: Any, *, out: Tensor) -> Tensor:
    _register_work(out, resolve(group_name)._allgather_base(out, input))
    return out


def batch_p2p_ops(op_list: list[str], peer_list: list[int], tag_list: list[int], tensors: list[Tensor],
                  group_name: Any) -> list[Tensor]:
    """The result of a send is an empty tensor, which only stands for its work."""
    group, results = resolve(group_name), []
    for op, peer, tag, tensor in zip(op_list, peer_list, tag_list, tensors, strict=True):
        work = {"isend": group.send, "irecv": group.recv}[op]([tensor], peer, tag)
        results.append(tensor if op == "irecv" else tensor.new_empty(0))
        _register_work(results[-1], work)
    return results


# PyTorch's own kernels for these functional collectives call methods that c10d does not forward to Python. The ones
# here serve the CPU tensors of all back ends.
_library = torch.library.Library("_c10d_functional", "IMPL")
for _kernel in all_gather_into_tensor_out, batch_p2p_ops:
    if hasattr(torch.ops._c10d_functional, _kernel.__name__):
        _library.impl(_kernel.__name__, never_compiled(_kernel), "CPU")
