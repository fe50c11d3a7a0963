# Defines libcompute::fortran from the libcompute.f90 beside this file, in a project that has
# enabled Fortran. A compiled module suits one compiler only, so each project builds its own.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET libcompute::fortran)
  add_library(compute_fortran STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/libcompute.f90)
  add_library(libcompute::fortran ALIAS compute_fortran)
  set_target_properties(compute_fortran PROPERTIES
    COMPILE_OPTIONS ""  # The folder's options may be meant for C++.
    POSITION_INDEPENDENT_CODE ON
    Fortran_FORMAT FREE
    Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/libcompute-modules)
  target_include_directories(compute_fortran PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/libcompute-modules)
  target_link_libraries(compute_fortran PUBLIC libcompute::compute)
endif()
