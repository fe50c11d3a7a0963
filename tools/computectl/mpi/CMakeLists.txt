# The only code that links MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "Without MPI (libopenmpi-dev), computectl-mpi will not be built")
  return()
endif()

add_executable(computectl-mpi main.cpp)
target_link_libraries(computectl-mpi PRIVATE computectl_commands MPI::MPI_CXX)
install(TARGETS computectl-mpi RUNTIME DESTINATION bin)
