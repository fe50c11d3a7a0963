"A device's description. `name` is what `device=` takes."
struct DeviceInfo
    name::String
    model::String
    platform::String
    driver::String
    kind::Symbol
    has_float64::Bool
    compute_units::Int
    memory_bytes::Int
    max_buffer_bytes::Int
end

function DeviceInfo(raw::CDeviceInfo)
    member(name) = name == :kind ? get(WORDS.kind, raw.kind, :accelerator) : getfield(raw, name)
    return DeviceInfo((plain(member(name)) for name in fieldnames(DeviceInfo))...)
end

"Describes every device without opening it. `reference` is last."
function devices()
    count = Ref{Int64}(0)
    check(keeping_signals(() -> ccall(entry(:device_count), Int32, (Ref{Int64},), count)))
    return map(0:count[]-1) do index
        info = sized(CDeviceInfo)
        check(ccall(entry(:device_describe), Int32, (Int64, Ref{CDeviceInfo}), index, info))
        DeviceInfo(info[])
    end
end

"""
    Device(name = "auto")

A new handle on a device, with a queue of its own. A name can stand wherever a `Device` can, and
means one handle that the whole process shares.
"""
mutable struct Device
    handle::Ptr{Cvoid}
    const info::DeviceInfo

    function Device(name::AbstractString = "auto")
        handle, info = Ref{Ptr{Cvoid}}(C_NULL), sized(CDeviceInfo)
        keeping_signals() do
            check(ccall(entry(:device_open), Int32, (Cstring, Ref{Ptr{Cvoid}}), name, handle))
        end
        check(ccall(entry(:device_get_info), Int32, (Ptr{Cvoid}, Ref{CDeviceInfo}), handle[], info))
        release = entry(:device_release)
        return finalizer(new(handle[], DeviceInfo(info[]))) do device
            ccall(release, Cvoid, (Ptr{Cvoid},), device.handle)
            device.handle = C_NULL
        end
    end
end

# A second object would not keep the handle alive.
Base.deepcopy_internal(device::Device, ::IdDict) = device

Base.show(io::IO, device::Device) = print(io, "Device(", repr(device.info.name), ")")

# A handle keeps its probe results and pinned memory, which take far longer than a small call.
const SHARED = Dict{String,Device}()
const SHARED_LOCK = ReentrantLock()

function resolve(device::Device)
    if device.handle == C_NULL
        reject("$device was finalized or deserialized; open a new one, or pass its name")
    end
    return device
end
resolve(name::Union{AbstractString,Symbol}) = @lock SHARED_LOCK get!(SHARED, String(name)) do
    opened = Device(String(name))
    get!(SHARED, opened.info.name, opened)
end
