# The file formats are a library of their own, for the tests.
file(GLOB format_sources CONFIGURE_DEPENDS formats/*.cpp formats/*/*.cpp)
add_library(computectl_files STATIC ${format_sources})
compile_by_folder(computectl_files)
target_include_directories(computectl_files PUBLIC .)
if(iconv_LIBRARY)
  target_link_libraries(computectl_files PRIVATE ${iconv_LIBRARY})
endif()
target_link_libraries(computectl_files PUBLIC libcompute::compute fmt::fmt
                                              nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

# libzip is loaded by name when a record is first read or written.
soname_of(system::zip zip_soname)
set_source_files_properties(formats/record/zip.cpp PROPERTIES
  COMPILE_DEFINITIONS LIBZIP_SONAME="${zip_soname}")
target_include_directories(computectl_files SYSTEM PRIVATE ${zip_INCLUDE_DIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(main.cpp|formats/|mpi/|capture/layer/)")
add_library(computectl_commands STATIC ${sources})
compile_by_folder(computectl_commands)
file(GLOB preludes CONFIGURE_DEPENDS check/preludes/*)
add_custom_command(
  OUTPUT preludes.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/check/preludes -DOUTPUT=preludes.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake
  DEPENDS ${preludes} ${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake
  COMMENT "Embedding the preludes of check")
target_sources(computectl_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/preludes.cpp)
# check makes images with the loader's own functions, which it finds at run time.
target_include_directories(computectl_commands SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
target_compile_definitions(computectl_commands PRIVATE CL_TARGET_OPENCL_VERSION=120
                           OPENCL_LOADER="${OpenCL_LIBRARY}")
# doctor looks for ROCm where the backend does.
target_include_directories(computectl_commands PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(computectl_commands PUBLIC computectl_files)
target_link_libraries(computectl_commands PRIVATE compute_kernels CLI11::CLI11 system::png Threads::Threads)
# Options and reports are never hot, and their libraries take minutes to optimise fully.
target_compile_options(computectl_commands PUBLIC $<$<CONFIG:Release>:-O1>)

set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/libcompute")
add_executable(computectl main.cpp)
target_link_libraries(computectl PRIVATE computectl_commands)
install(TARGETS computectl RUNTIME DESTINATION bin)

add_subdirectory(capture/layer)
add_subdirectory(formats/raster/gdal)
if(NOT SKBUILD)
  add_subdirectory(mpi)
endif()
