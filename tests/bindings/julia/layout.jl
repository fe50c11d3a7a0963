# Prints the package's structs as harness.py reads them, then `---`, then conditions on constants.
import LibCompute as LC

class(T) = T <: Tuple ? "array" : T <: Ptr ? "pointer" : T <: Integer ? "integer" :
           T <: Real ? "real" : "struct"

for name in names(LC, all = true)
    occursin(r"^C[A-Z][a-z]", String(name)) || continue
    T = getfield(LC, name)
    c_name = "compute" * lowercase(replace(String(name)[2:end], r"[A-Z]" => s"_\0"))
    println(c_name, " ", sizeof(T))
    for (n, (member, M)) in enumerate(zip(fieldnames(T), fieldtypes(T)))
        println(join((c_name, member, fieldoffset(T, n), sizeof(M), class(M)), " "))
    end
end

println("---")
constant(name, value) = println(uppercase("compute_$name == $value"))
constant(:max_rank, LC.MAX_RANK)
constant(:max_figures, LC.MAX_FIGURES)
constant(:strided, LC.STRIDED)
for (value, status) in enumerate(LC.STATUSES)
    constant(status, value)
end
for (value, T) in enumerate(LC.DTYPES)
    constant(T <: Complex ? "complex$(8sizeof(T))" : T, value)
end
for (list, words) in pairs(LC.WORDS), (n, word) in enumerate(words)
    constant("$(list)_$word", list == :kind ? n : n - 1)
end
