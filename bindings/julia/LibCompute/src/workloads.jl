# Each NAME!(out, ...) writes into `out`, or with `nothing` there into a new Array, as NAME does.

for name in (:field, :stencil, :fill, :scale, :convolve)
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

function field!(out, targets, sources, weights, k::Number; form = :spherical, common...)
    kept = []
    inputs = (input!(kept, "targets", targets), input!(kept, "sources", sources),
              input!(kept, "weights", weights))
    options = CFieldOptions(k = real(k), k_imag = imag(k), form = choice(:form, form))
    return compute(:field, kept, out, options, inputs; common...)
end

# A marker would match the wrong cells of a 64-bit integer grid if it were rounded.
cell_value(name, ::Nothing) = 0.0
function cell_value(name, value::Real)
    exact = !(value isa Integer) || Float64(value) == value
    exact || reject("$name is $value, which Float64 does not hold exactly")
    return Float64(value)
end

# The library rounds a marker to the grid's type, but sees a Float16 grid only widened.
function marker(grid, nodata)
    number = cell_value("nodata", nodata)
    (isnothing(nodata) || element_type(grid) != Float16) && return number
    if isfinite(number) && isinf(Float16(number))
        reject("nodata is $nodata, which the Float16 cells of the grid cannot hold")
    end
    return Float64(Float16(number))
end

function neighbour_count(neighbours)
    neighbours in (nothing, 8, 4) || reject("neighbours is $neighbours; it must be 8 or 4")
    return something(neighbours, 0)
end

"""
    stencil(grid; neighbours, size, footprint, max = false, edge = :ignore, value, nodata)
    stencil!(out, grid; ...)

Takes the minimum or maximum of the 8 cells around each cell, or of those that one of `neighbours`,
`size` and `footprint` names. NaN and `nodata` cells stay missing, and are no one's neighbours.
"""
stencil, stencil!

function stencil!(out, grid; neighbours = nothing, size = nothing, footprint = nothing,
                  max::Bool = false, edge = :ignore, value = nothing, nodata = nothing, common...)
    if !isnothing(size) && !(length(size) in 1:2 && all(side -> side isa Integer && side > 0, size))
        reject("size is $size; it must be one or two sides of 1 or more")
    end
    isnothing(value) || Symbol(edge) == :constant || reject("value needs edge = :constant")
    !isnothing(value) && value == nodata && (value = marker(grid, nodata))
    kept = []
    options = CStencilOptions(maximum = max, neighbours = neighbour_count(neighbours),
                              has_nodata = !isnothing(nodata), nodata = marker(grid, nodata),
                              edge = choice(:edge, edge), edge_value = cell_value("value", value),
                              window = isnothing(size) ? (0, 0) : (first(size), last(size)),
                              footprint = input!(kept, "footprint", footprint))
    return compute(:stencil, kept, out, options, (input!(kept, "grid", grid),); common...)
end

"""
    fill(grid; neighbours = 8, epsilon = 0, holes = :outlet, outlets, nodata, depth)
    fill!(out, grid; ...)

Raises each depression of an elevation grid to the level at which it spills. A `Float64` matrix
passed as `depth` receives how far each cell was raised.
"""
fill, fill!

function fill!(out, grid; neighbours = 8, epsilon::Real = 0, holes = :outlet, outlets = nothing,
               nodata = nothing, depth = nothing, common...)
    kept = []
    options = CFillOptions(; neighbours = neighbour_count(neighbours), epsilon,
                           has_nodata = !isnothing(nodata), nodata = marker(grid, nodata),
                           holes = choice(:holes, holes), outlets = input!(kept, "outlets", outlets),
                           depth = output!(kept, "depth", depth))
    return compute(:fill, kept, out, options, (input!(kept, "grid", grid),); common...)
end

"""
    scale(blocks, by, over = nothing; batch_axis = :last)
    scale!(out, blocks, by, over = nothing; ...)

Computes `(by[i] / over[i]) * blocks[..., i]`. Either factor may be one number.
"""
scale, scale!

function scale!(out, blocks, by, over = nothing; batch_axis = :last, common...)
    # As in Julia's own arithmetic, an integer or π takes the precision of the blocks.
    precision = float(stored_type("blocks", blocks))
    factor(x) = x isa Real ? convert(promote_type(typeof(x), precision), x) : x
    kept = []
    inputs = (input!(kept, "blocks", blocks), input!(kept, "by", factor(by)),
              input!(kept, "over", factor(over)))
    options = CScaleOptions(batch_axis = choice(:batch_axis, batch_axis, WORDS.batch))
    return compute(:scale, kept, out, options, inputs; common...)
end

"""
    convolve(grid, kernel; shape = :same, origin, method = :auto)
    convolve!(out, grid, kernel; ...)

Convolves real arrays. The kernel has 1 to 3 dimensions, and further *leading* axes of the grid are
a batch. `origin` is the index of the kernel's centre, counted from 1.
"""
convolve, convolve!

function convolve!(out, grid, kernel; shape = :same, origin = nothing, method = :auto, common...)
    centre = isnothing(origin) ? () : Tuple(origin)
    inside = length(centre) == ndims(kernel) && all(1 .<= centre .<= size(kernel))
    if !isnothing(origin) && !inside
        reject("origin is $origin; it must be a cell of kernel, which has size $(size(kernel))")
    end
    kept = []
    inputs = (input!(kept, "grid", grid), input!(kept, "kernel", kernel))
    options = CConvolveOptions(shape = choice(:shape, shape), method = choice(:method, method),
                               origin_rank = length(centre),
                               origin = ntuple(axis -> get(centre, axis, 1) - 1, 3))
    return compute(:convolve, kept, out, options, inputs; common...)
end
