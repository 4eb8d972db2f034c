"""The encryption schemes, by the name that a job gives in `encryption`."""

from collections.abc import Callable

from reminder_runtime.crypto.schemes.interface import Scheme
from reminder_runtime.crypto.schemes.masking.layout import FEWEST_VALUES
from reminder_runtime.crypto.schemes.masking.scheme import MaskingScheme
from reminder_runtime.crypto.schemes.packing import FLOATS, Packing
from reminder_runtime.crypto.schemes.plain import SKETCH_VALUES, PlainScheme


def _ckks(size: int) -> Scheme:
    from reminder_runtime.crypto.schemes.ckks.scheme import CkksScheme  # Loads TenSEAL.

    return CkksScheme(size)


SCHEMES: dict[str, Callable[[int], Scheme]] = {"ckks": _ckks, "masking": MaskingScheme, "none": PlainScheme}


def load_scheme(name: str) -> None:
    """Import its libraries now, by building it for a size that every scheme takes."""
    SCHEMES[name](FEWEST_VALUES)


def reveals_projection(name: str) -> bool:
    """If so, the aggregator keeps its seed until it gives a sum, and asking again tells nothing new."""
    return name == "masking"


def scheme_for(name: str, size: int, *, whole: bool = False, packing: Packing = FLOATS) -> Scheme:
    """The named scheme, for updates of `size` values. InputError if it is unfit.

    Only "none" gives `whole` updates as sketches, or sends them in a `packing`. It reads any packing.
    """
    if name == "none":
        return PlainScheme(size, size if whole else SKETCH_VALUES, packing)
    return SCHEMES[name](size)
