"""Profiles: what XLA's profiler measured, with the modules that it ran."""

import os
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p

from tutti import _structs as c
from tutti._errors import InvalidError
from tutti._library import Handle, constructor, encode, fallible, function, integer
from tutti._text import Source, Text, as_path, read

_is_profile = function("tutti_is_profile", c_bool, c_char_p, c_size_t)
_is_folder = function("tutti_is_profile_folder", c_bool, c_char_p)
_parse = constructor("tutti_profile_parse", "tutti_profile_free", c_char_p, c_size_t, c_char_p)
_load = constructor("tutti_profile_load", "tutti_profile_free", c_char_p, c_uint64)
_count = function("tutti_profile_module_count", c_int, c_void_p)
_module = function("tutti_profile_module", c.tutti_profile_module_info, c_void_p, c_int)
_read_module = constructor("tutti_profile_read_module", "tutti_module_free", c_void_p, c_char_p,
                           POINTER(c.tutti_module_options))
_find = fallible("tutti_profile_find_module", c_void_p, c_char_p, POINTER(c_int))
_attach = constructor("tutti_plan_with_profile", "tutti_plan_free", c_void_p, c_void_p, c_char_p)


class Profile:
    def __init__(self, handle: Handle):
        self._handle = handle

    @staticmethod
    def load(source: Source, max_bytes: int = 0) -> "Profile":
        if (path := as_path(source)) is not None:
            return Profile(_load(encode(path), integer("max_program_bytes", max_bytes, bits=64)))
        text = read(source, max_bytes)
        return Profile(_parse(text.data, len(text.data), None))

    def measured_modules(self) -> list[str]:
        """Gives the ids of those that ran, and whose HLO the profile holds."""
        modules = [_module(self._handle, i) for i in range(_count(self._handle))]
        return [os.fsdecode(each.id) for each in modules if each.has_hlo and each.devices]

    def find(self, name: str | None) -> str:
        """Gives the id of the module with this name, or else of the busiest."""
        index = c_int()
        _find(self._handle, name and encode(name), byref(index))
        return os.fsdecode(_module(self._handle, index).id)

    def read_module(self, name: str, options: c.tutti_module_options) -> Handle:
        return _read_module(self._handle, encode(name), byref(options))

    def attach(self, plan: Handle, name: str | None) -> Handle:
        """Gives a copy of the plan that has the measured times."""
        return _attach(plan, self._handle, name and encode(name))


def read_any(source: Source, max_bytes: int = 0) -> Text | Profile:
    if (path := as_path(source)) is not None and os.path.isdir(path):
        if not _is_folder(encode(path)):
            raise InvalidError(f"{os.fspath(path)}: expected a file or a profile's folder. If this is a dump, name one "
                               "of its *after_optimizations.txt files; the command `tutti plan FOLDER` lists them")
        return Profile.load(path, max_bytes)
    text = read(source, max_bytes)
    return Profile(_parse(text.data, len(text.data), text.file)) if _is_profile(text.data, len(text.data)) else text
