cmake_minimum_required(VERSION 3.25)
project(libcompute VERSION 0.1.0 LANGUAGES C CXX)

option(LIBCOMPUTE_TOOLS "Build computectl" ${PROJECT_IS_TOP_LEVEL})
option(LIBCOMPUTE_TESTS "Build the test suites" ${PROJECT_IS_TOP_LEVEL})
option(LIBCOMPUTE_WERROR "Treat compiler warnings as errors" OFF)
option(LIBCOMPUTE_FUZZ "Build the fuzzers of the file readers; needs clang" OFF)
set(LIBCOMPUTE_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)  # The host's passes over arrays need it.
endif()

# Parsing the libraries' headers is most of the build's time, and clang-tidy's. So the sources of a
# folder compile as one, and their file-local names must be unique within it.
if(PROJECT_IS_TOP_LEVEL)
  option(CMAKE_UNITY_BUILD "Compile several source files as one" ON)
elseif(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the installed layout, so plugins are found the same way in both.
# The expression keeps a generator with several configurations from adding folders of its own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER ${configuration} configuration)
  unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY_${configuration})
endforeach()
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Host constants and references must not depend on whether the host has fused multiply-add.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                    $<$<BOOL:${LIBCOMPUTE_WERROR}>:-Werror>)

if(LIBCOMPUTE_SANITIZE)
  add_compile_options(-fsanitize=${LIBCOMPUTE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LIBCOMPUTE_SANITIZE})
endif()

include(cmake/dependencies.cmake)

add_subdirectory(kernels)
add_subdirectory(core)
add_subdirectory(backends)
if(LIBCOMPUTE_TOOLS OR LIBCOMPUTE_TESTS)
  add_subdirectory(tools/computectl)
endif()
add_subdirectory(bindings)
include(cmake/install.cmake)

if(LIBCOMPUTE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(LIBCOMPUTE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(PROJECT_IS_TOP_LEVEL AND LIBCOMPUTE_TOOLS)
  include(cmake/package.cmake)
endif()
