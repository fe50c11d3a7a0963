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
    figures::Dict{Symbol,Float64} = Dict()
end

plain(figures::NTuple{MAX_FIGURES,CFigure}) =
    Dict(Symbol(plain(figure.name)) => figure.value for figure in figures if figure.name[1] != 0)

# The role of each name that the workload takes, from the library's description of it.
function roles_of(workload)
    roles = Dict{Symbol,Symbol}()
    while true
        found = ccall(entry(:workload_item), Ptr{CItem}, (Cstring, Int64), workload, length(roles))
        found == C_NULL && return roles
        item = unsafe_load(found)
        roles[Symbol(unsafe_string(item.name))] = WORDS.role[item.role + 1]
    end
end

# Integers stay exact, so that the library can refuse a marker that it would round.
option(number::Number) = ComplexF64(number)
option(number::Integer) = number > typemax(Int64) ? UInt64(number) : Int64(number)
option(list::Tuple) = collect(list)
option(array) = array

function value!(kept, name::Symbol, role, given)
    key = Base.unsafe_convert(Ptr{UInt8}, name)
    if given isa Union{Symbol,AbstractString}
        word = String(given)
        push!(kept, word)
        no_array = only(reinterpret(CArray, zeros(UInt8, sizeof(CArray))))
        return CValue(key, Ptr{UInt8}(Base.unsafe_convert(Cstring, word)), no_array, C_NULL)
    end
    array = role == :output ? output!(kept, name, given) :
            input!(kept, name, role == :option ? option(given) : given)
    return CValue(key, C_NULL, array, C_NULL)
end

# `items` are the workload's inputs, options and further outputs. `nothing` leaves one out.
function compute(workload, out; device = "auto", mode = :reproducible, precision = :of_input,
                 verify::Bool = false, profile = "", memory_limit::Integer = 0,
                 report::Report = Report(), items...)
    roles, kept, values = roles_of(workload), [], CValue[]
    for (name, given) in items
        is_known = haskey(roles, name) || workload == :evaluate
        is_known || reject("$workload has no keyword `$name`")
        isnothing(given) || push!(values, value!(kept, name, get(roles, name, :input), given))
    end
    opened, schedule = resolve(device), String(profile)
    handle, raw = Ref(opened.handle), sized(CReport)
    GC.@preserve kept values opened schedule handle begin
        call = CCall(; devices = Base.unsafe_convert(Ptr{Ptr{Cvoid}}, handle),
                     mode = choice(:mode, mode), precision = choice(:precision, precision),
                     verify, memory_limit, profile = pointer(schedule))
        request() = CRequest(sizeof(CRequest), Base.unsafe_convert(Ptr{UInt8}, workload),
                             pointer(values), length(values))
        if isnothing(out)
            described = Ref{CArray}()
            check(ccall(entry(:request_output), Int32,
                        (Ref{CCall}, Ref{CRequest}, Cstring, Ref{CArray}),
                        call, request(), "out", described))
            (; dtype, shape, rank) = described[]
            out = Array{DTYPES[dtype]}(undef, shape[1:rank])
        end
        push!(values, value!(kept, :out, :output, out))
        check(ccall(entry(:request_run), Int32, (Ref{CCall}, Ref{CRequest}, Ref{CReport}),
                    call, request(), raw))
    end
    for name in fieldnames(Report)
        setproperty!(report, name, plain(getfield(raw[], name)))
    end
    if report.flaws != 0
        @warn "$(report.device) failed an arithmetic probe, so its bits may differ" maxlog = 1
    end
    return out
end
