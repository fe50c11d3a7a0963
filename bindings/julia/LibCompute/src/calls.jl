# What the workloads share: the common keywords, the output and the report.

"What a call did. Pass an empty one as `report=` to have it filled in."
@kwdef mutable struct Report
    device::String = ""
    verified_on::String = ""
    verification::String = ""
    verified_count::Int = 0
    flaws::Int = 0
    numerics_revision::Int = 0
    pairs_skipped::Int = 0
    spectrum_checksum::Float64 = 0
    cells_unreached::Int = 0
    cells_raised::Int = 0
    greatest_depth::Float64 = 0
    volume::Float64 = 0
    scratch_bytes::Int = 0
    pieces::Int = 0
    shares::String = ""
end

# Every argument of a workload's C functions is a pointer, so only their number differs.
for count in 4:7
    names = [Symbol(:argument, n) for n in 1:count]
    types = Expr(:tuple, (Ptr{Cvoid} for _ in names)...)
    @eval call_c(address, $(names...)) = check(ccall(address, Int32, $types, $(names...)))
end

function compute(workload, kept, out, options, inputs; device = "auto", mode = :reproducible,
                 precision = :of_input, verify::Bool = false, profile = "",
                 memory_limit::Integer = 0, report::Report = Report(), unknown...)
    isempty(unknown) || reject("$workload has no keyword `$(first(keys(unknown)))`")
    opened, schedule = resolve(device), String(profile)
    handle = Ref(opened.handle)
    GC.@preserve kept opened schedule handle begin
        call = Ref(CCall(; devices = Base.unsafe_convert(Ptr{Ptr{Cvoid}}, handle),
                         mode = choice(:mode, mode), precision = choice(:precision, precision),
                         verify, memory_limit, profile = pointer(schedule)))
        arguments = (call, Ref(options), inputs...)
        if isnothing(out)
            described = Ref{CArray}()
            call_c(entry(workload, :_output), arguments..., described)
            (; dtype, shape, rank) = described[]
            out = Array{DTYPES[dtype]}(undef, shape[1:rank])
        end
        raw = sized(CReport)
        call_c(entry(workload), arguments..., output!(kept, "out", out), raw)
    end
    for name in fieldnames(Report)
        setproperty!(report, name, plain(getfield(raw[], name)))
    end
    if report.flaws != 0
        @warn "$(report.device) failed an arithmetic probe, so its bits may differ" maxlog = 1
    end
    return out
end
