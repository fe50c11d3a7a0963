# Everything comes from the system's packages. tools/setup has their Debian and Ubuntu names.

function(require_library target header library package)
  find_path(${library}_INCLUDE_DIR ${header})
  find_library(${library}_LIBRARY ${library})
  if(NOT ${library}_INCLUDE_DIR OR NOT ${library}_LIBRARY)
    message(FATAL_ERROR "${library} was not found. Install ${package}, or run tools/quickstart.")
  endif()
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${${library}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${library}_INCLUDE_DIR})
endfunction()

# Empty for a static library.
function(soname_of target result)
  get_target_property(path ${target} LOCATION)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${path} OUTPUT_VARIABLE headers ERROR_QUIET)
  string(REGEX MATCH "SONAME +([^\n]+)" line "${headers}")
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

require_library(system::opencl CL/cl.h OpenCL ocl-icd-opencl-dev)
require_library(system::clfft clFFT.h clFFT libclfft-dev)
require_library(system::clblast clblast.h clblast libclblast-dev)
require_library(system::xxhash xxhash.h xxhash libxxhash-dev)

find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 REQUIRED)

if(LIBCOMPUTE_TOOLS OR LIBCOMPUTE_TESTS)
  require_library(system::zip zip.h zip libzip-dev)
  require_library(system::png png.h png libpng-dev)
  # In a prefix such as conda's, GNU libiconv's header hides the C library's.
  find_library(iconv_LIBRARY iconv)
  find_package(CLI11 2 REQUIRED)
  find_package(nlohmann_json 3.11 REQUIRED)
endif()
