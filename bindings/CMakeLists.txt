add_subdirectory(fortran)
install(DIRECTORY julia/LibCompute DESTINATION share/libcompute/julia)

# Set by pip, through scikit-build-core.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
endif()
