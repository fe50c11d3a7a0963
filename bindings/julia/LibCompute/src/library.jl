# Finding the library, and turning its statuses and structs into Julia's terms.

const SONAME = "libcompute.so.0"
const LIBRARY = Ref{Ptr{Cvoid}}(C_NULL)

# Decided when the package loads, not when it is precompiled, so that the install can move.
function library_path()
    haskey(ENV, "LIBCOMPUTE_LIBRARY") && return ENV["LIBCOMPUTE_LIBRARY"]
    # The package lies in PREFIX/share/libcompute/julia/LibCompute.
    package = realpath(pkgdir(@__MODULE__))
    installed = normpath(package, "..", "..", "..", "..", "lib", SONAME)
    return isfile(installed) ? installed : SONAME
end

function __init__()
    try
        LIBRARY[] = dlopen(library_path())
    catch cause
        error("libcompute does not load. Use the package where `cmake --install` put it, or set ",
              "LIBCOMPUTE_LIBRARY to the path of $SONAME.\n", sprint(showerror, cause))
    end
end

const STARTING = ReentrantLock()

# When a driver starts, its LLVM takes over most signals. Julia stops its threads for the collector
# by SIGSEGV, which would then end the process. So the collector pauses, and the handlers come back.
function keeping_signals(start)
    sigaction(signal, new, old) =
        ccall(:sigaction, Cint, (Cint, Ptr{UInt64}, Ptr{UInt64}), signal, new, old)
    @lock STARTING begin
        # Each has more room than any system's struct sigaction.
        actions = [zeros(UInt64, 64) for _ in 1:31]
        foreach(signal -> sigaction(signal, C_NULL, actions[signal]), eachindex(actions))
        collecting = GC.enable(false)
        try
            return start()
        finally
            foreach(signal -> sigaction(signal, actions[signal], C_NULL), eachindex(actions))
            GC.enable(collecting)
        end
    end
end

entry(name...) = dlsym(LIBRARY[], Symbol(:compute_, name...))

"""
A failed call. `status` is one of `$(STATUSES)`.
"""
struct ComputeError <: Exception
    status::Symbol
    message::String
end

Base.showerror(io::IO, e::ComputeError) = print(io, "ComputeError(:$(e.status)): ", e.message)

reject(message...) = throw(ComputeError(:invalid_argument, string(message...)))

function check(code::Int32)
    code == 0 && return
    status = get(STATUSES, code, :internal_error)
    message = unsafe_string(ccall(entry(:last_error), Cstring, ()))
    if status in (:invalid_argument, :check_failed)
        from_one(index) = replace(index, r"\d+" => n -> parse(Int, n) + 1)
        message = replace(message, r"\[\d+(, \d+)*\]" => from_one)
    end
    throw(ComputeError(status, message))
end

function choice(keyword, word)
    words = WORDS[keyword]
    position = findfirst(==(Symbol(word)), words)
    isnothing(position) && reject("$keyword is $(repr(word)); it must be one of $words")
    return position - 1
end

# A struct for the library to fill in: zero, but for its size.
function sized(::Type{T}) where {T}
    words = zeros(Csize_t, sizeof(T) ÷ sizeof(Csize_t))
    words[1] = sizeof(T)
    return Ref(only(reinterpret(T, words)))
end

plain(number) = number
plain(letters::Chars) = String(collect(Iterators.takewhile(!iszero, letters)))
