# The parts of compute.h that the package uses. A test checks all of it against the header.

const MAX_RANK = 8
const STRIDED = 2

const DTYPES = (Float32, Float64, ComplexF32, ComplexF64, Int8, UInt8, Int16, UInt16, Int32, UInt32,
                Int64, UInt64)
const STATUSES = (:invalid_argument, :unsupported, :no_device, :device_error, :out_of_memory,
                  :build_failed, :check_failed, :cancelled, :internal_error)

# The words of each enumeration, in the order of their values.
const WORDS = (kind = (:gpu, :cpu, :accelerator, :simulator, :reference),
               mode = (:reproducible, :fast, :library),
               precision = (:of_input, :single, :double),
               form = (:spherical, :green),
               edge = (:ignore, :nearest, :reflect, :wrap, :constant),
               holes = (:outlet, :wall),
               batch = (:last, :first),
               shape = (:same, :full, :valid, :circular),
               method = (:auto, :fft, :direct))

const Chars{N} = NTuple{N,UInt8}

struct CArray
    data::Ptr{Cvoid}
    offset::Int64
    label::Ptr{UInt8}
    dtype::Int32
    rank::Int32
    order::Int32
    reserved::Int32
    shape::NTuple{MAX_RANK,Int64}
    strides::NTuple{MAX_RANK,Int64}
end

struct CDeviceInfo
    size::Csize_t
    name::Chars{64}
    model::Chars{256}
    platform::Chars{128}
    driver::Chars{128}
    kind::Int32
    has_float64::Int32
    compute_units::Int32
    clock_mhz::Int32
    memory_bytes::Int64
    max_buffer_bytes::Int64
    local_memory_bytes::Int64
    max_group_size::Int64
    shares_host_memory::Int32
    reserved::Int32
end

struct CReport
    size::Csize_t
    device::Chars{64}
    verified_on::Chars{64}
    verification::Chars{256}
    verified_count::Int64
    flaws::Int32
    numerics_revision::Int32
    pairs_skipped::Int64
    spectrum_checksum::Float64
    cells_unreached::Int64
    cells_raised::Int64
    greatest_depth::Float64
    volume::Float64
    scratch_bytes::Int64
    pieces::Int64
    shares::Chars{192}
end

@kwdef struct CCall
    size::Csize_t = sizeof(CCall)
    devices::Ptr{Ptr{Cvoid}}
    device_count::Int64 = 1
    mode::Int32
    precision::Int32
    verify::Int32
    check_values::Int32 = 0
    memory_limit::Int64
    profile::Ptr{UInt8}
    progress::Ptr{Cvoid} = C_NULL
    user::Ptr{Cvoid} = C_NULL
    sink::Ptr{Cvoid} = C_NULL
    part::Int64 = 0
    parts::Int64 = 0
end

@kwdef struct CFieldOptions
    size::Csize_t = sizeof(CFieldOptions)
    k::Float64
    k_imag::Float64
    form::Int32
    reserved::Int32 = 0
end

@kwdef struct CStencilOptions
    size::Csize_t = sizeof(CStencilOptions)
    maximum::Int32
    has_nodata::Int32
    nodata::Float64
    neighbours::Int32
    edge::Int32
    edge_value::Float64
    window::NTuple{2,Int64}
    footprint::Ptr{CArray}
end

@kwdef struct CFillOptions
    size::Csize_t = sizeof(CFillOptions)
    neighbours::Int32
    holes::Int32
    has_nodata::Int32
    reserved::Int32 = 0
    nodata::Float64
    epsilon::Float64
    outlets::Ptr{CArray}
    depth::Ptr{CArray}
end

@kwdef struct CScaleOptions
    size::Csize_t = sizeof(CScaleOptions)
    batch_axis::Int32
    reserved::Int32 = 0
end

@kwdef struct CConvolveOptions
    size::Csize_t = sizeof(CConvolveOptions)
    shape::Int32
    method::Int32
    origin_rank::Int64
    origin::NTuple{3,Int64}
end
