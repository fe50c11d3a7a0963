include(${CMAKE_CURRENT_LIST_DIR}/libcompute-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/../../../share/libcompute/fortran/libcompute-fortran.cmake)
