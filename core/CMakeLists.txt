# The public headers and the header-only part of base/, for the backends.
add_library(compute_base INTERFACE)
target_include_directories(compute_base INTERFACE . include)
target_link_libraries(compute_base INTERFACE fmt::fmt)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(compute SHARED ${sources})
compile_by_folder(compute)
add_library(libcompute::compute ALIAS compute)
target_include_directories(compute PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# For compute.hpp. A project without C++ must not be asked for it.
target_compile_features(compute INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_compile_definitions(compute PRIVATE LIBCOMPUTE_VERSION="${PROJECT_VERSION}")
target_link_libraries(compute PRIVATE compute_base compute_kernels system::xxhash Threads::Threads
                                      ${CMAKE_DL_LIBS})
# No call runs with floating-point traps on, and loops with comparisons then vectorise.
target_compile_options(compute PRIVATE -fno-trapping-math)
target_link_options(compute PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                    LINKER:-z,nodelete)
set_target_properties(compute PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                         INSTALL_RPATH "$ORIGIN;$ORIGIN/libcompute")

install(TARGETS compute EXPORT libcompute LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/libcompute DESTINATION include)
