file(GLOB kernel_files CONFIGURE_DEPENDS */*.cl)

add_custom_command(
  OUTPUT kernel_sources.cpp
  COMMAND ${CMAKE_COMMAND} -DKERNELS=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=kernel_sources.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
  COMMENT "Embedding the kernels")

add_library(compute_kernels STATIC kernel_sources.cpp)
# The generated file is no source to lint.
set_target_properties(compute_kernels PROPERTIES UNITY_BUILD OFF)
target_include_directories(compute_kernels PUBLIC .)
