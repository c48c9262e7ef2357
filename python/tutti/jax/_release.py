"""The release of JAX that tutti is for. tutti calls JAX's private functions, which change between releases."""

import warnings

from tutti import UnsupportedError

RELEASE = 0, 10
REQUIREMENT = "{}.{}.*".format(*RELEASE)


def check_release() -> None:
    """An older release lacks what tutti calls. A later one may still have it."""
    import jax
    message = f"tutti needs JAX {REQUIREMENT}, and this is JAX {jax.__version__}"
    if jax.__version_info__[:2] < RELEASE:
        raise UnsupportedError(message)
    if jax.__version_info__[:2] > RELEASE:
        warnings.warn(f"{message}, on which it may fail")
