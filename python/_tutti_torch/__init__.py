"""The entry point that every `import torch` runs. It is outside the package `tutti`, so that it loads nothing until a
process group needs it."""

import os
from typing import Any


def create_group(arguments: Any, options: Any) -> Any:
    from tutti.torch._group import create
    return create(arguments, options)


class Plugins(dict[str, Any]):
    """c10d's table of registered back ends. If it has any keys(), c10d gives a group such as "cpu:gloo" no default back
    end unless the group uses the first. tutti is left out, so that installing it changes no other back end's groups."""

    def keys(self) -> Any:
        return [name for name in self if name != "TUTTI"]


def register() -> None:
    import torch.distributed as dist
    if not dist.is_available() or "tutti" in dist.Backend.backend_list:
        return
    dist.Backend.register_backend("tutti", create_group, extended_api=True, devices=["cpu"])
    dist.Backend._plugins = Plugins(dist.Backend._plugins)
    if "PMIX_RANK" in os.environ:
        accept_launcher()


def accept_launcher() -> None:
    """mpirun and srun set none of the variables of env://, and PyTorch gives up before it asks a back end."""
    from torch.distributed.rendezvous import _rendezvous_handlers as handlers
    from_variables = handlers["env"]

    def handler(url: str, **options: Any) -> Any:
        has_rank = "RANK" in os.environ or "rank=" in url
        if has_rank and "MASTER_ADDR" in os.environ:
            return from_variables(url, **options)
        from tutti.torch._rendezvous import from_launcher
        return iter([from_launcher(url, options.get("timeout"))])

    handlers["env"] = handler
