# Each NAME!(out, ...) writes into `out`, or with `nothing` there into a new Array, as NAME does.
# Keywords go to the library by name, and it checks them against its description of the workload.

for name in (:field, :stencil, :fill, :flow, :scale, :convolve, :evaluate)
    in_place = Symbol(name, :!)
    @eval function $in_place end  # Declared first, or `fill!` would resolve to Base's.
    @eval $name(inputs...; keywords...) = $in_place(nothing, inputs...; keywords...)
end

"""
    field(targets, sources, weights, k; form = :spherical)
    field!(out, targets, sources, weights, k; ...)

Sums `w exp(ikR) / (ikR)` over the sources at each target, or `w exp(ikR) / (4πR)` for the form
`:green`. Targets are `(..., 3)` and sources `(N, 3)`. Weights are `(N,)`, or `(N, B)` for B fields.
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

"""
    stencil(grid; neighbours, size, footprint, max = false, edge = :ignore, value, nodata)
    stencil!(out, grid; ...)

Takes the minimum or maximum of the 8 cells around each cell, or of those that one of `neighbours`,
`size` and `footprint` names. NaN and `nodata` cells stay missing, and are no one's neighbours.
"""
stencil, stencil!

function stencil!(out, grid; value = nothing, nodata = nothing, keywords...)
    value == nodata && (value = marker(grid, nodata))
    return compute(:stencil, out; grid, value, nodata = marker(grid, nodata), keywords...)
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
    scale(blocks, by, over = nothing; batch_axis = :last)
    scale!(out, blocks, by, over = nothing; ...)

Computes `(by[i] / over[i]) * blocks[..., i]`. Either factor may be one number.
"""
scale, scale!

function scale!(out, blocks, by, over = nothing; keywords...)
    # As in Julia's own arithmetic, an integer or π takes the precision of the blocks.
    precision = float(stored_type("blocks", blocks))
    factor(x) = x isa Real ? convert(promote_type(typeof(x), precision), x) : x
    return compute(:scale, out; blocks, by = factor(by), over = factor(over), keywords...)
end

"""
    convolve(grid, kernel; shape = :same, origin, method = :auto)
    convolve!(out, grid, kernel; ...)

Convolves real arrays. The kernel has 1 to 3 dimensions, and further *leading* axes of the grid are
a batch. `origin` is the index of the kernel's centre, counted from 1.
"""
convolve, convolve!

function convolve!(out, grid, kernel; origin = nothing, keywords...)
    centre = isnothing(origin) ? () : Tuple(origin)
    inside = length(centre) == ndims(kernel) && all(1 .<= centre .<= size(kernel))
    if !isnothing(origin) && !inside
        reject("origin is $origin; it must be a cell of kernel, which has size $(size(kernel))")
    end
    origin = isnothing(origin) ? nothing : centre .- 1
    return compute(:convolve, out; grid, kernel, origin, keywords...)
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
