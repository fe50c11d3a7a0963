# The extension. In the wheel it lies at the root of an ordinary install.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are not written for one unit, or for our warnings.
set(unity ${CMAKE_UNITY_BUILD})
set(CMAKE_UNITY_BUILD OFF)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE libcompute::compute)
set_target_properties(_native PROPERTIES UNITY_BUILD "${unity}" INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _native LIBRARY DESTINATION .)
