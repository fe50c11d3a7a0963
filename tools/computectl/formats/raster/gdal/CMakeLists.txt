# The only code that links GDAL. ../raster_module.cpp loads it.
find_package(GDAL 3.5)
if(NOT GDAL_FOUND)
  message(STATUS "Without GDAL (libgdal-dev), computectl will not open rasters")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(computectl-raster MODULE ${sources})
target_link_libraries(computectl-raster PRIVATE computectl_files GDAL::GDAL)
set_target_properties(computectl-raster PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libcompute
  INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
add_dependencies(computectl computectl-raster)
install(TARGETS computectl-raster LIBRARY DESTINATION lib/libcompute)
