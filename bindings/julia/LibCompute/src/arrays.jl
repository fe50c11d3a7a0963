# Views of Julia arrays. `kept` collects what they point to, for the caller to preserve.

is_strided(::AbstractArray) = false
is_strided(::StridedArray) = true
is_strided(a::Union{PermutedDimsArray,Transpose,Adjoint{<:Real}}) = is_strided(parent(a))

# A comprehension over mixed numbers gives an array of Real.
function element_type(array)
    T = eltype(array)
    return isconcretetype(T) ? T : mapreduce(typeof, promote_type, array; init = Bool)
end

# The library's type for an array's elements.
function stored_type(name, array)
    T = element_type(array)
    T in DTYPES && return T
    T == Bool && return UInt8
    T == Float16 && return Float32
    T <: Complex{<:Integer} && return ComplexF64
    Missing <: T && reject("$name has missing values; replace them with NaN or a nodata value")
    reject("$name has elements of type $T; they must be numbers of at most double precision")
end

function view_of!(kept, name, array::AbstractArray{T,N}) where {T,N}
    N <= MAX_RANK || reject("$name has $N dimensions; the most is $MAX_RANK")
    padded(values) = ntuple(axis -> Int64(get(values, axis, 0)), MAX_RANK)
    push!(kept, array)
    return CArray(pointer(array), 0, C_NULL, findfirst(==(T), DTYPES), N, STRIDED, 0,
                  padded(size(array)), padded(strides(array) .* sizeof(T)))
end

input!(kept, name, number::Number) = input!(kept, name, Base.fill(number))
function input!(kept, name, array::AbstractArray)
    T = stored_type(name, array)
    usable = T == eltype(array) && is_strided(array)
    return view_of!(kept, name, usable ? array : copyto!(Array{T}(undef, size(array)), array))
end

function output!(kept, name, array::AbstractArray)
    if !(eltype(array) in DTYPES && is_strided(array))
        reject("$name is a $(typeof(array)); it must be a strided array of the result's type")
    end
    return view_of!(kept, name, array)
end
