"""
Field, stencil, fill, flow, scale and convolve on Julia arrays, with the same bits on every GPU.

Nothing is exported, since `fill` is also Base's: write `import LibCompute as LC`.
"""
module LibCompute

using Libdl: dlopen, dlsym
using LinearAlgebra: Adjoint, Transpose

include("abi.jl")
include("library.jl")
include("devices.jl")
include("arrays.jl")
include("calls.jl")
include("workloads.jl")

end
