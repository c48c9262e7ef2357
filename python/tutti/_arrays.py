"""Between HLO's arrays and NumPy's. Only a run imports this module, so that planning needs no NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tutti._errors import InvalidError, UnsupportedError
from tutti._plan import ArrayInfo

_KINDS = {"s": "int", "u": "uint", "f": "float", "c": "complex", "bf": "bfloat"}


def dtype_of(type: str) -> "np.dtype[Any]":
    """Takes HLO's name of a type. NumPy lacks some, which the package ml_dtypes adds."""
    if type == "pred":
        return np.dtype(bool)
    letters = 2 if type == "bf16" else 1
    bits, _, encoding = type[letters:].partition("e")
    name = _KINDS.get(type[:letters], type) + bits + (f"_e{encoding}" if encoding else "")
    if hasattr(np, name):
        return np.dtype(name)
    try:
        import ml_dtypes
        return np.dtype(getattr(ml_dtypes, name))
    except (ImportError, AttributeError):
        raise UnsupportedError(f"arrays of {type} need ml_dtypes.{name}: pip install --upgrade ml_dtypes") from None


def empty(info: ArrayInfo, devices: int) -> NDArray[Any]:
    return np.empty((devices, *info.shape), dtype_of(info.type)) if info.bytes or info.shape else np.empty((devices, 0))


def by_device(index: int, value: Any, info: ArrayInfo, devices: int) -> list[NDArray[Any]]:
    """Gives each device's dense array. An input without the leading axis goes to all devices."""
    if not info.bytes and not info.shape:  # A token.
        return []
    array, dtype = np.asarray(value), dtype_of(info.type)
    if array.dtype != dtype:
        # Python's numbers have no type of their own, so floats may be rounded. Nothing else may change a value.
        converted = array.astype(dtype) if array.dtype.kind in "biufV" + dtype.kind else array
        may_round = not hasattr(value, "dtype") and info.type[0] in "fbc"
        if converted.dtype != dtype or not (may_round or np.array_equal(converted, array, equal_nan=True)):
            raise InvalidError(f"input {index}: expected {dtype}, found {array.dtype} with values that it cannot hold")
        array = converted
    if array.shape == info.shape:
        return [np.ascontiguousarray(array)] * devices
    if array.shape != (devices, *info.shape):
        raise InvalidError(f"input {index}: expected the shape {(devices, *info.shape)}, whose first axis is the "
                           f"device, or {info.shape} for all devices alike; found {array.shape}")
    return [np.ascontiguousarray(each) for each in array]
