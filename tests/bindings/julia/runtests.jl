# Runs in the folder of answers that harness.py saved.
import LibCompute as LC
using Libdl, Test

load(name, T, shape...) = read!("$name.bin", Array{T}(undef, shape))
is_answer(name, result) = reinterpret(UInt8, vec(collect(result))) == read("$name.bin")

C, rows = load("C", Float32, 4, 4, 1500), load("rows", Float32, 1500, 6)
EA, Le = load("EA", Float32, 1500), load("Le", Float32, 1500)
screen, atoms = load("screen", Float64, 100, 100, 3), load("atoms", Float64, 50, 3)
beta = load("beta", ComplexF64, 50)
points, vectors = load("points", Float32, 101, 3), load("vectors", ComplexF32, 101, 3)
dem, heights = load("dem", Float32, 59, 47), load("heights", Int16, 59, 47)
mask, outlets = load("mask", Bool, 2, 3), load("outlets", Bool, 59, 47)
kernel, grids = load("kernel", Float32, 6, 7), load("stack", Float32, 3, 59, 47)
device = "cpu"

@testset "the library of the moved install" begin
    @test startswith(realpath(dlpath(LC.LIBRARY[])), realpath(ENV["PREFIX"]))
    @test any(info -> info.name == "cpu:0" && info.kind == :cpu, LC.devices())
    @test LC.resolve("cpu") === LC.resolve("cpu:0") !== LC.Device("cpu")
    own = LC.Device("reference")
    @test deepcopy((; own)).own === own
    finalize(own)
    @test_throws "was finalized" LC.stencil(dem; device = own)
end

@testset "the command line's bytes" begin
    report = LC.Report()
    E = LC.field(screen, atoms, beta, 3; device)
    @test E isa Matrix{ComplexF64} && is_answer("field", E)
    # The bound of docs/workloads.md, plus what rounding R and kR does to this plain sum.
    @test all(CartesianIndices(E)) do at
        R = [hypot((screen[at, :] - atom)...) for atom in eachrow(atoms)]
        terms = beta .* cis.(3R) ./ (3im * R)
        abs(E[at] - sum(terms)) <= sum(abs.(terms) .* (320 .+ 4 * 3R)) * 2.0^-53
    end
    @test is_answer("field-single", LC.field(screen, atoms, beta, 3; device, precision = :single))
    green = LC.field(points, points, vectors, -1 + 0.0625im; device, form = :green, report)
    @test is_answer("field-green", green) && report.pairs_skipped == 101

    Km = LC.scale(C, EA, Le; device, verify = true, report)
    @test is_answer("scaled", Km) && Km == reshape(EA ./ Le, 1, 1, :) .* C
    @test (report.device, report.verified_on) == ("cpu:0", "reference")
    @test is_answer("scaled-first", LC.scale(rows, EA, 3; device, batch_axis = :first))

    @test is_answer("lowest", LC.stencil(dem; device))
    @test is_answer("window", LC.stencil(dem; device, size = (3, 70)))
    @test LC.stencil(dem; device = :reference, size = 5)[10, 20] == minimum(dem[8:12, 18:22])
    @test is_answer("highest", LC.stencil(heights; device = "reference", footprint = mask, max = true,
                                          edge = :constant, value = 900, nodata = 7))
    depth = zeros(59, 47)
    @test is_answer("filled", LC.fill(dem; device, depth)) && is_answer("depth", depth)
    @test is_answer("drained", LC.fill(heights; device, neighbours = 4, epsilon = 0.25, nodata = 7,
                                       outlets = BitArray(outlets)))
    @test LC.flow(Float32[3 2 1; 4 3 2]; device) == [1 1 0; 128 128 64]
    @test LC.flow(Float32[3 2 1]; device, result = :basins, pour_points = [1 2]) == [1 1 0]
    @test is_answer("walled", LC.fill(heights; device = "reference", holes = :wall, nodata = 7))

    @test is_answer("dose", LC.convolve(dem, kernel; device, method = :fft))
    @test is_answer("dose-full", LC.convolve(dem, kernel; device, shape = :full, method = :direct))
    @test is_answer("doses", LC.convolve(grids, kernel; device, shape = :circular, origin = (1, 3),
                                         method = :direct))
end

@testset "axes and origins count from 1" begin
    A = Float32[1 2 4; 8 16 32]
    @test LC.convolve(A, Float32[1; 1;;]; device, axes = 1, shape = :valid) == [9 18 36]
    @test LC.convolve(A, Float32[1 -1]; device, axes = 2, shape = :valid, correlate = true) ==
          [-1 -2; -8 -16]
    @test LC.convolve(A, ones(Float32, 1, 3); device, edge = :nearest) == [4 7 10; 32 56 80]
    @test LC.convolve(Float32[2, NaN, 4], Float32[1, 2, 1] / 4; device, edge = :nearest,
                      missing = :skip)[[1, 3]] == [2, 4]
    @test LC.stencil(A; device, size = (1, 2), origin = (1, 1), max = true) == [2 4 4; 16 32 32]
    @test LC.stencil(A; device, disk = 1) == [1 1 2; 1 2 4]
    @test LC.scale(A, Float32[2, 3]; device, one_block = true) == cat(2A, 3A; dims = 3)
end

@testset "expressions" begin
    row = dem[7:7, :]
    @test LC.evaluate("z**2 / row + k"; z = dem, row, k = 0.5, device) == dem .* dem ./ row .+ 0.5f0
    @test LC.evaluate("max(z)"; z = view(dem, 1:2:59, :), device)[] == maximum(dem[1:2:59, :])
    @test LC.evaluate!(similar(beta), "b + k"; b = beta, k = 1 - 2im, device) == beta .+ (1 - 2im)
    @test_throws "differ in their number of dimensions" LC.evaluate("a + b"; a = dem, b = dem[:, 1])
    @test_throws "column 3" LC.evaluate("a ^ 2"; a = dem, device)
end

@testset "views" begin
    wide = Base.fill(-7f0, 9, 4, 3000)
    out = view(wide, 8:-2:2, :, 2999:-2:1)
    LC.scale!(out, view(reverse(C, dims = 3), :, :, 1500:-1:1), EA, view(Le, collect(1:1500)); device)
    @test is_answer("scaled", out) && count(==(-7), wide) == length(wide) - length(C)
    same = copy(C)
    @test LC.scale!(same, same, EA, Le; device) === same && is_answer("scaled", same)

    first_axis = PermutedDimsArray(permutedims(screen, (3, 1, 2)), (2, 3, 1))
    @test is_answer("field", LC.field(first_axis, permutedims(atoms)', beta, 3; device))
    conjugated = collect(vectors')'
    @test is_answer("field-green",
                    LC.field(points, points, conjugated, -1 + 0.0625im; device, form = :green))
    across = zeros(Float32, 47, 59)
    LC.stencil!(transpose(across), dem; device)
    @test is_answer("lowest", across')
    @test LC.scale(1:3, 2; device = "reference") == [2, 4, 6]
    @test LC.scale(Real[1, 2.5], π; device = "reference") == π * [1, 2.5]
    half = Float16[-9999 1 2]
    @test LC.stencil(half; device = "reference", nodata = -9999) == [-10000 2 1]
    @test LC.stencil(half; device = "reference", nodata = -9999, edge = :constant, value = -9999) ==
          [-10000 2 1]
    @test size(LC.scale(C[:, :, 1:0], EA[1:0]; device)) == (4, 4, 0)
end

@testset "threads, while the collector runs" begin
    tasks = map(1:16) do n
        Threads.@spawn begin
            n % 4 == 0 && GC.gc(false)
            LC.scale(C, EA, Le; device = isodd(n) ? device : LC.Device(device))
        end
    end
    @test all(task -> is_answer("scaled", fetch(task)), tasks)
end

@testset "bad input" begin
    @test_throws r":no_device.*nvidia:99" LC.stencil(dem; device = "nvidia:99")
    @test_throws r":out_of_memory.*limit is 100" LC.stencil(dem; device, memory_limit = 100)
    @test_throws ":unsupported" LC.stencil(dem; device, mode = :library)
    @test_throws "over[1042] is 0" LC.scale(C, EA, Le .* ((1:1500) .!= 1042); device)
    @test_throws "blocks[2, 1] is nan" LC.scale([1 2; NaN 4], 1; device)
    @test_throws "by has shape (3,)" LC.scale(C, EA[1:3]; device)
    @test_throws "sources has shape (3, 50)" LC.field(screen, atoms', beta, 3; device)
    @test_throws "the result has type float32" LC.stencil!(zeros(59, 47), dem; device)
    @test_throws "must be a strided array" LC.scale!(1.0:3.0, ones(3), 2; device)
    @test_throws "grid has missing values" LC.fill([1 missing]; device)
    @test_throws "BigFloat" LC.scale(ones(3), big(2.0); device)
    @test_throws "the most is 8" LC.scale(ones(ntuple(one, 9)), 2; device)
    @test_throws "edge is 'bounce'" LC.stencil(dem; device, edge = :bounce)
    @test_throws "size is 0" LC.stencil(dem; device, size = 0)
    @test_throws "value needs" LC.stencil(dem; device, value = 1)
    @test_throws "neighbours is 0" LC.fill(dem; device, neighbours = 0)
    @test_throws "hold exactly" LC.fill([1 2]; device, nodata = 2^53 + 1)
    @test_throws "origin is (0, 0)" LC.convolve(dem, kernel; device, origin = (0, 0))
    @test_throws "Float16 cells" LC.fill(Float16[1 2]; device, nodata = -99999)
    @test_throws "by is 1e-60" LC.scale(C, 1e-60, 1e-30; device, precision = :single)
    @test_throws "stencil has no keyword `neighbors`" LC.stencil(dem; device, neighbors = 4)
end
