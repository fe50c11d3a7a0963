# The parts of compute.h and request.h that the package uses. A test checks all of it against them.

const MAX_RANK = 8
const MAX_FIGURES = 8
const STRIDED = 2

const DTYPES = (Float32, Float64, ComplexF32, ComplexF64, Int8, UInt8, Int16, UInt16, Int32, UInt32,
                Int64, UInt64)
const STATUSES = (:invalid_argument, :unsupported, :no_device, :device_error, :out_of_memory,
                  :build_failed, :check_failed, :cancelled, :internal_error)

# The words of each enumeration, in the order of their values.
const WORDS = (kind = (:gpu, :cpu, :accelerator, :simulator, :reference),
               role = (:input, :option, :output, :figure),
               mode = (:reproducible, :fast, :library),
               precision = (:of_input, :single, :double))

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
    is_duplicate::Int32
    uuid::Chars{40}
    pci_address::Chars{20}
    lanes_per_unit::Int32
    lacks_denormals::Int32
    reserved::Int32
end

struct CFigure
    name::Chars{32}
    value::Float64
    rest::Float64
    merge::Int32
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
    verified_within_bound::Int64
    figures::NTuple{MAX_FIGURES,CFigure}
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

struct CItem
    name::Ptr{UInt8}
    help::Ptr{UInt8}
    words::Ptr{UInt8}
    role::Int32
    type::Int32
    required::Int32
    reserved::Int32
end

struct CValue
    name::Ptr{UInt8}
    word::Ptr{UInt8}
    array::CArray
    buffer::Ptr{Cvoid}
end

struct CRequest
    size::Csize_t
    workload::Ptr{UInt8}
    values::Ptr{CValue}
    count::Int64
end
