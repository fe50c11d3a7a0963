# Each NAME!(out, ...) writes into `out`, or with `nothing` there into a new Array, as NAME does.
# Keywords go to the library by name, and it checks them against its description of the workload.

for name in (:field, :stencil, :fill, :flow, :scale, :convolve, :evaluate)
    in_place = Symbol(name, :!)
    @eval function $in_place end  # Declared first, or `fill!` would resolve to Base's.
    @eval $name(inputs...; keywords...) = $in_place(nothing, inputs...; keywords...)
end

"""
    field(targets, sources, weights, k; form = :spherical, tolerance, dipoles, result = :field)
    field!(out, targets, sources, weights, k; ...)

Sums `w exp(ikR) / (ikR)` over the sources at each target, or `w exp(ikR) / (4πR)` for the form
`:green`. Targets are `(..., 3)` and sources `(N, 3)`. Weights are `(N,)`, or `(N, B)` for B fields.
A `tolerance` allows a fast method. `dipoles` are `(N, 3)`, and the `result` may be the `:gradient`.
"""
field, field!

field!(out, targets, sources, weights, k::Number; keywords...) =
    compute(:field, out; targets, sources, weights, k, keywords...)

# The library rounds a marker to the grid's type, but sees a Float16 grid only widened.
function marker(grid, nodata)
    (isnothing(nodata) || element_type(grid) != Float16) && return nodata
    if isfinite(nodata) && isinf(Float16(nodata))
        reject("nodata is $nodata, which the Float16 cells of the grid cannot hold")
    end
    return Float16(nodata)
end

# Indices as the library counts them.
from_zero(name, ::Nothing) = nothing
function from_zero(name, indices)
    all(>=(1), indices) || reject("$name is $indices; its indices count from 1")
    return Tuple(indices) .- 1
end

"""
    stencil(grid; neighbours, size, footprint, disk, origin, max = false, edge = :ignore, value, nodata)
    stencil!(out, grid; ...)

Takes the minimum or maximum of the cells around each cell, or of those that one of `neighbours`,
`size`, `footprint` and `disk` names. NaN and `nodata` cells stay missing, and are no one's neighbours.
"""
stencil, stencil!

function stencil!(out, grid; value = nothing, nodata = nothing, origin = nothing, keywords...)
    origin = from_zero(:origin, origin)
    value == nodata && (value = marker(grid, nodata))
    return compute(:stencil, out; grid, value, origin, nodata = marker(grid, nodata), keywords...)
end

"""
    fill(grid; neighbours = 8, epsilon = 0, holes = :outlet, outlets, nodata, depth)
    fill!(out, grid; ...)

Raises each depression of an elevation grid to the level at which it spills. A `Float64` matrix
passed as `depth` receives how far each cell was raised.
"""
fill, fill!

fill!(out, grid; nodata = nothing, keywords...) =
    compute(:fill, out; grid, nodata = marker(grid, nodata), keywords...)

"""
    flow(grid; result = :directions, codes = :esri, cell_size, weights, pour_points, ...)
    flow!(out, grid; ...)

Fills an elevation grid whose first row is the northernmost, and gives its `:directions`,
`:accumulation` or `:basins`. `pour_points` is a matrix of rows and columns, counted from 1.
"""
flow, flow!

function flow!(out, grid; nodata = nothing, pour_points = nothing, keywords...)
    pour_points = isnothing(pour_points) ? nothing : pour_points .- 1
    return compute(:flow, out; grid, nodata = marker(grid, nodata), pour_points, keywords...)
end

"""
    scale(blocks, by, over = nothing; batch_axis = :last, one_block = false)
    scale!(out, blocks, by, over = nothing; ...)

Computes `(by[i] / over[i]) * blocks[..., i]`. Either factor may be one number.
"""
scale, scale!

function scale!(out, blocks, by, over = nothing; keywords...)
    # As in Julia's own arithmetic, an integer or π takes the precision of the blocks.
    precision = real(float(stored_type("blocks", blocks)))
    factor(x) = x isa Number ? convert(promote_type(typeof(x), precision), x) : x
    return compute(:scale, out; blocks, by = factor(by), over = factor(over), keywords...)
end

"""
    convolve(grid, kernel; shape = :same, origin, method = :auto, axes, correlate, edge, value,
             missing = :refuse, nodata)
    convolve!(out, grid, kernel; ...)

Convolves arrays. The kernel has 1 to 3 dimensions, and further *leading* axes of the grid are
a batch. `origin`, which is the index of the kernel's centre, and `axes` are counted from 1.
"""
convolve, convolve!

function convolve!(out, grid, kernel; origin = nothing, axes = nothing, nodata = nothing,
                   keywords...)
    if !isnothing(axes) && !(ndims(kernel) in (ndims(grid), length(axes)) && ndims(kernel) <= ndims(grid))
        reject("with axes, kernel has only those or all of the dimensions of grid; reshape them")
    end
    return compute(:convolve, out; grid, kernel, origin = from_zero(:origin, origin),
                   axes = from_zero(:axes, axes), nodata = marker(grid, nodata), keywords...)
end

"""
    evaluate(expression; names...)
    evaluate!(out, expression; names...)

Computes an expression of the arrays and numbers that the keywords name, as in
`evaluate("a * b + k"; a, b, k = 2)`. Arrays have equally many dimensions, or none.
"""
evaluate, evaluate!

const COMMON_KEYWORDS = (:device, :mode, :precision, :verify, :profile, :memory_limit, :report)

function evaluate!(out, expression::AbstractString; keywords...)
    text(x::Real) = lowercase(repr(Float64(x)))
    text(z::Complex) = "$(text(real(z)))+$(text(imag(z)))j"
    ranks = Set(ndims(x) for (_, x) in keywords if x isa AbstractArray && ndims(x) > 0)
    length(ranks) > 1 && reject("the arrays differ in their number of dimensions, and Julia would ",
                                "broadcast them otherwise than libcompute; reshape them")
    given(name, x) = x isa Number && !(name in COMMON_KEYWORDS) ? text(x) : x
    return compute(:evaluate, out; expression, (n => given(n, x) for (n, x) in keywords)...)
end
