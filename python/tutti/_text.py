"""Reads the caller's files, and formats quantities as the library's tables do."""

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Mapping
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple, Protocol

from tutti._errors import InvalidError
from tutti._library import OUT, decode, encode, fallible, function, integer, take_bytes
from tutti._structs import tutti_label

_read = fallible("tutti_text_read", c_char_p, c_uint64, OUT, POINTER(c_size_t))
_time_label = function("tutti_time_label", tutti_label, c_double)
_bytes_label = function("tutti_bytes_label", tutti_label, c_int64)

MAX_BYTES = 512 << 20  # As in tutti_text_read().
_TEXT_START = re.compile(r"\ufeff?\s*(\{|\[\s*[\[{]|HloModule |ENTRY )")


class Compiled(Protocol):
    """Such as jax.stages.Compiled."""

    def as_text(self) -> str | None: ...


FilePath = str | os.PathLike[str]
Source = FilePath | bytes | Mapping[str, Any] | Compiled


class Text(NamedTuple):
    data: bytes
    file: bytes | None  # Its name in error messages.


def as_path(source: Source) -> FilePath | None:
    """A string is a path unless it has several lines, or starts as JSON or HLO does."""
    if isinstance(source, str):
        return None if "\n" in source or _TEXT_START.match(source) else source
    return source if isinstance(source, os.PathLike) else None


def _unzip(data: bytes, max_bytes: int) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_bytes + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidError(f"cannot unzip the bytes: {error}") from None
    if len(data) > max_bytes:
        raise InvalidError(f"expected at most {max_bytes} bytes after unzipping, found more")
    return data


def read(source: Source, max_bytes: int = 0) -> Text:
    integer("max_program_bytes", max_bytes, bits=64)
    if (path := as_path(source)) is not None:
        pointer, size = c_void_p(), c_size_t()
        _read(encode(path), max_bytes, byref(pointer), byref(size))
        return Text(take_bytes(pointer.value, size.value), encode(path))
    if isinstance(source, (bytes, bytearray, memoryview)):
        data = bytes(source)
        return Text(_unzip(data, max_bytes or MAX_BYTES) if data.startswith(b"\x1f\x8b") else data, None)
    if isinstance(source, Mapping):
        return Text(json.dumps(dict(source)).encode(), None)
    text = source.as_text() if hasattr(source, "as_text") else source
    if not isinstance(text, str):
        raise TypeError(f"expected a path, text, bytes, a dict or a compiled function, found {type(source).__name__}")
    return Text(text.encode(errors="surrogateescape"), None)


def saved(text: str, path: FilePath | None) -> str:
    """Returns `text`, after writing it to `path` if there is one."""
    if path is not None:
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    return text


def time_label(microseconds: float) -> str:
    return decode(_time_label(microseconds).text)


def bytes_label(count: float) -> str:
    return decode(_bytes_label(int(count)).text)
