"""An array program: a kernel of the same name, its Python forms, and its inputs at three sizes."""

from collections.abc import Callable
from dataclasses import dataclass

from ..case import Form, Inputs

Size = tuple[int, ...]

FLOAT_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Program:
    form: Form
    """The plain form. It gives the program its name and its expected outputs."""
    generate: Callable[..., Inputs]
    outputs: tuple[str, ...]
    tiny: Size
    small: Size
    """Fits in cache."""
    large: Size
    """Does not fit in cache, or takes the peers tens of milliseconds."""
    numpy: tuple[Form, ...] = ()
    """The forms to time in NumPy, if not just the plain one."""
    jax: tuple[Form, ...] = ()
    """The forms to time in JAX, if not just the plain one."""
    tolerance: float = 1e-9
