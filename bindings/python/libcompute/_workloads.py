"""Each workload as a call on arrays, wherever they are, and as a plan on device arrays.

The names of the arguments are those of the library's descriptions, which say what each must be.
docs/workloads.md defines them.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, SupportsIndex, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Real, element_type, host_array, real, word
from ._device_array import DeviceArray
from ._errors import InvalidArgumentError
from ._foreign import dtype_of, is_on_device
from ._labels import require_map_order
from ._options import CallOptions, PlanOptions
from ._plans import Plan
from ._requests import call

# A result is of its inputs' kind: NumPy's, xarray's, PyTorch's, CuPy's, JAX's, PyOpenCL's or ours.
AnyArray = Any
Input = ArrayLike | DeviceArray | Any
Form = Literal["spherical", "green"]
Neighbours = Literal[8, 4] | None
StencilNeighbours = Literal[8, 4, 26, 6] | None
Edge = Literal["ignore", "nearest", "reflect", "wrap", "constant", "mirror"]
Missing = Literal["refuse", "skip"]
Holes = Literal["outlet", "wall"]
FieldResult = Literal["field", "gradient"]
FlowResult = Literal["directions", "accumulation", "basins"]
Codes = Literal["esri", "taudem", "whitebox"]
BatchAxis = Literal["last", "first"]
Shape = Literal["same", "full", "valid", "circular"]
Method = Literal["auto", "fft", "direct"]
Indices = SupportsIndex | Sequence[SupportsIndex] | None
Wavenumber = complex | np.number[Any]
_NUMBERS = frozenset({int, float, complex})


def field(
    targets: Input,
    sources: Input,
    weights: Input,
    k: Wavenumber,
    *,
    form: Form = "spherical",
    tolerance: float | None = None,
    method: Literal["auto", "fast"] = "auto",
    dipoles: Input | None = None,
    result: FieldResult = "field",
    gradient: AnyArray | None = None,
    out: AnyArray | None = None,
    **options: Unpack[CallOptions],
) -> AnyArray:
    """Sums `w exp(ikR) / (ikR)` over the sources, at each target.

    Targets are (..., 3) and sources (N, 3). Weights (N,) give a complex result (...), and (N, B)
    gives (..., B). The form "green" sums `w exp(ikR) / (4 pi R)`. Pairs at R = 0 are skipped.

    A `tolerance` allows a fast method with that relative L2 error. `dipoles` are (N, 3). The
    gradient, (..., 3), is the `result` if that says so, or goes to an array passed as `gradient`.
    """
    return call("field", locals())


def plan_field(
    targets: DeviceArray,
    sources: DeviceArray,
    weights: DeviceArray,
    k: Wavenumber,
    *,
    form: Form = "spherical",
    tolerance: float | None = None,
    method: Literal["auto", "fast"] = "auto",
    dipoles: DeviceArray | None = None,
    result: FieldResult = "field",
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `field`, to be run as `plan(targets, sources, weights)`, with any dipoles last.

    With a `tolerance`, it keeps what follows from the positions until they change.
    """
    return Plan("field", locals(), waits=bool(tolerance))


def stencil(
    grid: Input,
    *,
    neighbours: StencilNeighbours = None,
    size: Indices = None,
    footprint: ArrayLike | None = None,
    disk: Real | None = None,
    origin: Indices = None,
    max: bool = False,
    edge: Edge = "ignore",
    value: Real | None = None,
    nodata: Real | None = None,
    out: AnyArray | None = None,
    **options: Unpack[CallOptions],
) -> AnyArray:
    """Takes the minimum, or with `max` the maximum, of each cell's neighbours in 1 to 3 dimensions.

    Those are all around it, or as one of `neighbours`, `size`, `footprint` and `disk` says. Further
    leading axes are a batch. `value` lies beyond a "constant" edge. NaN and `nodata` cells stay
    missing, and are no one's neighbours.
    """
    _point_from_mode(options)
    return call("stencil", locals())


def plan_stencil(
    grid: DeviceArray,
    *,
    neighbours: StencilNeighbours = None,
    size: Indices = None,
    footprint: ArrayLike | None = None,
    disk: Real | None = None,
    origin: Indices = None,
    max: bool = False,
    edge: Edge = "ignore",
    value: Real | None = None,
    nodata: Real | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `stencil`, to be run as `plan(grid)`. The footprint is a host array."""
    return Plan("stencil", locals())


def fill(
    grid: Input,
    *,
    neighbours: Neighbours = 8,
    epsilon: Real = 0,
    holes: Holes = "outlet",
    outlets: ArrayLike | None = None,
    nodata: Real | None = None,
    depth: AnyArray | None = None,
    out: AnyArray | None = None,
    **options: Unpack[CallOptions],
) -> AnyArray:
    """Raises each depression of a 2-D elevation grid to the level at which it spills.

    Water leaves at the edge and at missing cells, or at the mask `outlets`. `epsilon` gives filled
    flats a slope. A float64 array passed as `depth` receives how far each cell was raised.
    """
    return call("fill", locals())


def plan_fill(
    grid: DeviceArray,
    *,
    neighbours: Neighbours = 8,
    epsilon: Real = 0,
    holes: Holes = "outlet",
    outlets: ArrayLike | None = None,
    nodata: Real | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `fill`, to be run as `plan(grid)`, which waits. The outlets are a host array."""
    return Plan("fill", locals(), waits=True)


def flow(
    grid: Input,
    weights: Input | None = None,
    *,
    result: FlowResult = "directions",
    codes: Codes = "esri",
    from_directions: bool = False,
    cell_size: ArrayLike | None = None,
    holes: Holes = "outlet",
    outlets: ArrayLike | None = None,
    nodata: Real | None = None,
    pour_points: ArrayLike | None = None,
    accumulation: AnyArray | None = None,
    basins: AnyArray | None = None,
    out: AnyArray | None = None,
    **options: Unpack[CallOptions],
) -> AnyArray:
    """Fills an elevation grid whose first row is the northernmost, and routes its water.

    `result` is what comes back. Beside directions, uint32 arrays passed as `accumulation` and
    `basins` receive those. With `weights` the accumulation is their float64 sum. `cell_size` is a
    width and a height, and `pour_points` are rows and columns.
    """
    require_map_order(grid, has_size=from_directions or cell_size is not None)
    return call("flow", locals())


def plan_flow(
    grid: DeviceArray,
    weights: DeviceArray | None = None,
    *,
    result: FlowResult = "directions",
    codes: Codes = "esri",
    from_directions: bool = False,
    cell_size: ArrayLike | None = None,
    holes: Holes = "outlet",
    outlets: ArrayLike | None = None,
    nodata: Real | None = None,
    pour_points: ArrayLike | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans one result of `flow`, to be run as `plan(grid)` or `plan(grid, weights)`. It waits."""
    return Plan("flow", locals(), waits=True)


def _quotient(by: object, over: object) -> float | None:
    """Python's own, for two of its numbers. Values to refuse are left to the library."""
    if not {type(by), type(over)} <= {int, float}:
        return None
    top, bottom = cast(float, by), cast(float, over)
    if not (math.isfinite(real("by", top)) and math.isfinite(real("over", bottom))) or bottom == 0:
        return None
    return top / bottom if math.isfinite(top / bottom) else None


def _promotes_to_single(given: dict[str, Any], numbers: dict[str, complex]) -> bool:
    def type_of(name: str, array: Any) -> np.dtype[Any]:
        if is_on_device(array):
            return element_type(name, dtype_of(array))
        return host_array(name, np.ma.getdata(array) if np.ma.isMaskedArray(array) else array).dtype

    types = [type_of(n, x) for n, x in given.items() if x is not None and n not in numbers]
    return bool(types) and np.result_type(*types).char in "fF"


def _with_numbers_as_arrays(
    blocks: Input, by: Input, over: Input | None, options: CallOptions
) -> dict[str, Any]:
    """Sets the precision in `options`, where the arrays would otherwise be widened."""
    if (quotient := _quotient(by, over)) is not None:
        by, over = quotient, None
    given: dict[str, Any] = {"blocks": blocks, "by": by, "over": over}
    numbers = {
        name: x if type(x) is complex else real(name, x)
        for name, x in given.items()
        if type(x) in _NUMBERS
    }
    if options.get("precision") is None and _promotes_to_single(given, numbers):
        options["precision"] = "single"
    for name, number in numbers.items():
        # The library must see a number whose narrowing could lose it.
        is_safe = options.get("precision") == "single" and 1e-37 < abs(number) < 1e38
        given[name] = np.array(
            number,
            np.result_type(
                np.float32 if is_safe else np.float64,
                np.complex64 if type(number) is complex else np.float32,
            ),
        )
    return given


def scale(
    blocks: Input,
    by: Input,
    over: Input | None = None,
    *,
    batch_axis: BatchAxis = "last",
    one_block: bool = False,
    out: AnyArray | None = None,
    **options: Unpack[CallOptions],
) -> AnyArray:
    """Computes `(by[i] / over[i]) * blocks[..., i]`, with NumPy's bits for real arrays of one type.

    Either factor may be one number. As in NumPy, a Python number does not widen float32 blocks,
    and two are divided before they are narrowed. With `one_block`, all factors scale one block.
    """
    given = locals()
    if not _NUMBERS.isdisjoint((type(blocks), type(by), type(over))):
        given = given | _with_numbers_as_arrays(blocks, by, over, options)
    return call("scale", given)


def plan_scale(
    blocks: DeviceArray,
    by: DeviceArray,
    over: DeviceArray | None = None,
    *,
    batch_axis: BatchAxis = "last",
    one_block: bool = False,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `scale`, to be run as `plan(blocks, by)` or `plan(blocks, by, over)`."""
    return Plan("scale", locals())


def _point_from_mode(options: Mapping[str, Any]) -> None:
    """SciPy's `mode` is not ours."""
    if (mode := options.get("mode")) in ("same", "full", "valid"):
        raise InvalidArgumentError(f"mode chooses the arithmetic; write shape={mode!r}")
    if mode in ("nearest", "reflect", "mirror", "wrap", "constant"):
        raise InvalidArgumentError(f"mode chooses the arithmetic; write edge={mode!r}")


def convolve(
    grid: Input,
    kernel: Input,
    *,
    shape: Shape = "same",
    origin: Indices = None,
    method: Method = "auto",
    axes: Indices = None,
    correlate: bool = False,
    edge: Edge = "ignore",
    value: complex | None = None,
    missing: Missing = "refuse",
    nodata: Real | None = None,
    out: AnyArray | None = None,
    **options: Unpack[CallOptions],
) -> AnyArray:
    """Convolves real or complex arrays as `scipy.signal.fftconvolve` does, or circularly.

    The kernel has 1 to 3 dimensions, and further leading axes of the grid are a batch. With `axes`,
    both broadcast along the others. `origin` is the index of the kernel's centre, by default
    `(K - 1) // 2`. `missing="skip"` leaves out NaN, `nodata` and masked cells.
    """
    _point_from_mode(options)
    return call("convolve", locals())


def plan_convolve(
    grid: DeviceArray,
    kernel: Input,
    *,
    shape: Shape = "same",
    origin: Indices = None,
    method: Method = "auto",
    axes: Indices = None,
    correlate: bool = False,
    edge: Edge = "ignore",
    value: complex | None = None,
    missing: Missing = "refuse",
    nodata: Real | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `convolve`, to be run as `plan(grid)`. It keeps the kernel's spectrum.

    `plan.replace(kernel=...)` gives it another kernel.
    """
    _point_from_mode(options)
    return Plan("convolve", locals())


def _names_and_options(
    expression: str, names: Mapping[str, Any] | None, keywords: dict[str, Any], known: type[Any]
) -> dict[str, Any]:
    """A keyword that the expression uses is a name, unless `names` has that."""
    options = {
        name: keywords.pop(name)
        for name in keywords.keys() & known.__annotations__.keys()
        if name in (names or {}) or not re.search(rf"\b{name}\b", word("expression", expression))
    }
    if reserved := {"out", "expression"} & {*(names or {}), *keywords}:
        raise InvalidArgumentError(f"{min(reserved)} cannot be a name in the expression")
    if twice := keywords.keys() & (names or {}).keys():
        raise InvalidArgumentError(f"{min(twice)} is given twice")
    return {"expression": expression, "names": {**(names or {}), **keywords}, "options": options}


def evaluate(
    expression: str,
    names: Mapping[str, Any] | None = None,
    /,
    *,
    out: AnyArray | None = None,
    **keywords: Any,
) -> AnyArray:
    """Computes an expression of arrays and numbers in one kernel, as `evaluate("a * k", a=a, k=2)`.

    Keywords that the expression does not use are those of CallOptions.
    """
    return call(
        "evaluate", _names_and_options(expression, names, keywords, CallOptions) | {"out": out}
    )


def plan_evaluate(
    expression: str, names: Mapping[str, Any] | None = None, /, **keywords: Any
) -> Plan:
    """Plans `evaluate`, to be run on device arrays by name, or in the order that they have here."""
    return Plan("evaluate", _names_and_options(expression, names, keywords, PlanOptions))
