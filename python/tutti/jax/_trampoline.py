"""Has jaxlib open tutti's library as its MPI.

jaxlib's MPItrampoline reads MPITRAMPOLINE_LIB once, while jaxlib is loaded. The variable is set only for that moment,
so child processes never inherit it. The library stays idle unless tutti.jax.initialize() is called.
"""

import ctypes
import os
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder

from tutti import InvalidError
from tutti._library import PATH, function
from tutti.jax._release import check_release

VARIABLE = "MPITRAMPOLINE_LIB"
# The last two keep the trampoline from opening a second copy of the library, or none.
_SETTINGS = {VARIABLE: str(PATH), "MPITRAMPOLINE_DLOPEN_MODE": "dlopen", "MPITRAMPOLINE_DELAY_INIT": ""}
_BEFORE_XLA = "jaxlib.version", "jaxlib.cpu_feature_guard"  # JAX imports these to check that XLA is safe to load.

_is_loaded = function("tutti_mpi_is_loaded", ctypes.c_bool)


class _Finder:
    """Finds no module. It only loads jaxlib's library just before Python would."""

    is_armed = True
    replaces_users_mpi = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if not self.is_armed or not name.startswith("jaxlib.") or name in _BEFORE_XLA:
            return
        self.is_armed = False
        extension = PathFinder.find_spec("jaxlib._jax", sys.modules["jaxlib"].__path__)
        if not extension or not extension.origin or (VARIABLE in os.environ and not self.replaces_users_mpi):
            return
        before = {key: os.environ[key] for key in _SETTINGS if key in os.environ}
        os.environ.update(_SETTINGS)
        try:
            ctypes.PyDLL(extension.origin, sys.getdlopenflags())
        except OSError:
            pass  # The import itself reports it.
        finally:
            for key in _SETTINGS:
                del os.environ[key]
            os.environ.update(before)


_finder = _Finder()
_came_late = "jaxlib._jax" in sys.modules
if not _came_late:
    sys.meta_path.insert(0, _finder)


def import_jax() -> None:
    """Imports JAX if need be, and fails unless it has opened tutti's library."""
    _finder.replaces_users_mpi = True
    import jax
    check_release()
    if _is_loaded():
        return
    if _came_late:
        raise InvalidError("jax was imported before tutti.jax. Put `import tutti.jax` first, also before any package "
                           "that imports jax: jaxlib picks its library for collectives while it is imported.")
    if VARIABLE in os.environ:
        raise InvalidError(f"jaxlib has already opened the MPI in {VARIABLE}, {os.environ[VARIABLE]}. Unset that "
                           "variable, or call tutti.jax.initialize() before `import jax`.")
    raise InvalidError(f"the jaxlib of JAX {jax.__version__} has no MPItrampoline, through which it would call tutti")
