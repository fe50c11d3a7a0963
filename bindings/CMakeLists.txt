add_subdirectory(fortran)
