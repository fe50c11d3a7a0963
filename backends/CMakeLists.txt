set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libcompute)
set(CMAKE_INSTALL_RPATH "$ORIGIN")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS opencl/*.cpp)
add_library(compute-opencl SHARED ${sources})
compile_by_folder(compute-opencl)
target_include_directories(compute-opencl PUBLIC . ${PROJECT_SOURCE_DIR}/core/include)
target_compile_definitions(compute-opencl PRIVATE
  CL_TARGET_OPENCL_VERSION=120 BOOST_COMPUTE_THREAD_SAFE BOOST_COMPUTE_HAVE_THREAD_LOCAL)
target_link_libraries(compute-opencl PRIVATE
  compute_base compute_kernels Boost::headers system::opencl system::clfft system::clblast
  system::xxhash Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS compute-opencl LIBRARY DESTINATION lib/libcompute)

# A backend is a folder with a plugin.cpp.
file(GLOB plugin_sources CONFIGURE_DEPENDS */plugin.cpp)
add_custom_target(compute_plugins)
add_dependencies(compute compute_plugins)  # So that whatever links the library has them.
foreach(source IN LISTS plugin_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_library(compute-backend-${name} MODULE ${source})
  set_target_properties(compute-backend-${name} PROPERTIES PREFIX "")
  target_link_libraries(compute-backend-${name} PRIVATE compute-opencl)
  install(TARGETS compute-backend-${name} LIBRARY DESTINATION lib/libcompute)
  add_dependencies(compute_plugins compute-backend-${name})
endforeach()
