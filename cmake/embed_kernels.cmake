# Writes OUTPUT, which defines kernel_source() for every .cl file in the folders of KERNELS.
file(GLOB files ${KERNELS}/*/*.cl)
set(text "#include <stdexcept>\n#include \"kernel_sources.hpp\"\n")
string(APPEND text "std::string libcompute::kernel_source(std::string_view name) {\n")
foreach(path IN LISTS files)
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} source)
  # The line directive makes a compiler's log name the file.
  string(APPEND text "if (name == \"${name}\") return R\"opencl(#line 1 \"${name}.cl\"\n${source})opencl\";\n")
endforeach()
string(APPEND text "throw std::logic_error(\"no kernel file \" + std::string(name));\n}\n")
file(WRITE ${OUTPUT} "${text}")
