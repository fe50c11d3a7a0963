# The module is installed as source, so this needs no Fortran compiler.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/source)
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.f90 generate.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
execute_process(COMMAND ${CMAKE_COMMAND} -DOUTPUT=${folder}/libcompute.f90
                        -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
                COMMAND_ERROR_IS_FATAL ANY)
configure_file(libcompute-fortran.cmake ${folder} COPYONLY)
install(DIRECTORY ${folder}/ DESTINATION share/libcompute/fortran)

# For a project that adds libcompute with FetchContent or add_subdirectory.
if(NOT PROJECT_IS_TOP_LEVEL)
  include(${folder}/libcompute-fortran.cmake)
endif()
