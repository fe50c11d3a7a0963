# The OpenCL layer that `computectl record` has a program's loader load. It needs only the C++ runtime.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(computectl-capture MODULE ${sources})
target_include_directories(computectl-capture PRIVATE ../..)
target_include_directories(computectl-capture SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR} ${xxhash_INCLUDE_DIR})
target_compile_definitions(computectl-capture PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_compile_options(computectl-capture PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(computectl-capture PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
# A driver may call back into it after the loader has let it go.
target_link_options(computectl-capture PRIVATE LINKER:-z,nodelete)
set_target_properties(computectl-capture PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libcompute)
add_dependencies(computectl computectl-capture)
install(TARGETS computectl-capture LIBRARY DESTINATION lib/libcompute)
