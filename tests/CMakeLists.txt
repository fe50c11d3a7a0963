find_package(doctest 2.4 REQUIRED)

set(LIBCOMPUTE_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Real inputs with known answers; tests that need them skip if this folder is absent")

add_subdirectory(mocks)

# Only clang can link the fuzzers, but every build of the tests compiles them.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzz.cpp)
add_library(fuzzers_compile OBJECT ${fuzzers})
set_target_properties(fuzzers_compile PROPERTIES UNITY_BUILD OFF)
target_compile_options(fuzzers_compile PRIVATE -O0)
target_link_libraries(fuzzers_compile PRIVATE computectl_files)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp library/*.cpp cli/*.cpp)
add_executable(libcompute_tests ${sources})
compile_by_folder(libcompute_tests)
# doctest defines itself only where its header is first included.
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(libcompute_tests PRIVATE .)
target_compile_options(libcompute_tests PRIVATE -O1)
target_link_libraries(libcompute_tests PRIVATE computectl_files doctest::doctest
                                               nlohmann_json::nlohmann_json Threads::Threads)
target_link_libraries(libcompute_tests PRIVATE system::png system::opencl Boost::headers)
target_compile_definitions(libcompute_tests PRIVATE
  CL_TARGET_OPENCL_VERSION=120
  COMPUTECTL="$<TARGET_FILE:computectl>" DATA_FOLDER="${LIBCOMPUTE_DATA}"
  MOCKS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/mocks" FIXTURES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_dependencies(libcompute_tests computectl compute-backend-faulty mock_driver mock_bus
                 mock_calls mock_cuda mock_device mock_disk mock_faulty_unit mock_nvml)

option(LIBCOMPUTE_NO_SKIPS "Fail a suite that skips for want of what tools/setup installs" OFF)
set(may_skip julia amd_rocm_code verdicts)  # These need micromamba, or PoCL 3.1.
# Debian 13 has no Oclgrind, no clang 15, and a PoCL that a few tests cannot use.
find_program(TEST_OCLGRIND oclgrind)
if(NOT TEST_OCLGRIND)
  list(APPEND may_skip oclgrind oclgrind_selftest commands amd_machine_code api check_bugs)
endif()
if(NOT EXISTS ${LIBCOMPUTE_DATA})
  list(APPEND may_skip known_answers real_files real_terrain scipy)
endif()
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/.git)
  list(APPEND may_skip wheel python pip_routes fetched)
endif()

function(add_project_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
  if(NOT LIBCOMPUTE_NO_SKIPS OR name IN_LIST may_skip)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

# Each NAME_test.cpp is one suite.
foreach(source IN LISTS sources)
  if(source MATCHES "/([^/]+)_test.cpp$")
    add_project_test(${CMAKE_MATCH_1} libcompute_tests --source-file=*/${CMAKE_MATCH_1}_test.cpp)
    set_tests_properties(${CMAKE_MATCH_1} PROPERTIES LABELS libcompute_tests)
  endif()
endforeach()

# Freed blocks that wait in a thread's cache would count as in use.
set_tests_properties(leaks PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

add_project_test(staging libcompute_tests --source-file=*/host_arrays_test.cpp,*/pieces_test.cpp,*/repeated_calls_test.cpp)
set_tests_properties(staging PROPERTIES ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:mock_bus>)

# The library hides its schedule, which is tested here against a simulated clock.
set(core ${PROJECT_SOURCE_DIR}/core)
add_executable(schedule_tests schedule_test.cpp ${core}/engine/schedule.cpp ${core}/base/box.cpp
               ${core}/base/array.cpp ${core}/base/dtype.cpp ${core}/base/layout.cpp)
target_compile_options(schedule_tests PRIVATE -O0)
target_link_libraries(schedule_tests PRIVATE compute_base doctest::doctest system::xxhash Threads::Threads)
add_project_test(schedule schedule_tests)

add_project_test(selftest computectl selftest --device cpu:0)
set_tests_properties(selftest PROPERTIES COST 1000)
# These run the whole self-test many times, which is quick once its kernels are in the cache.
set_tests_properties(faults verdicts PROPERTIES DEPENDS selftest)

add_project_test(package ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${PROJECT_BINARY_DIR})

# Debian's python3-scipy belongs to the system's interpreter.
find_program(TEST_PYTHON python3 HINTS /usr/bin)
add_project_test(layout ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py)
add_project_test(scipy ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/scipy_test.py
                 $<TARGET_FILE:computectl> ${LIBCOMPUTE_DATA})
add_project_test(formats ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/formats_test.py
                 $<TARGET_FILE:computectl> ${CMAKE_CURRENT_BINARY_DIR}/mocks)
add_project_test(splitting ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/splitting_test.py
                 $<TARGET_FILE:computectl> ${CMAKE_CURRENT_BINARY_DIR}/mocks Splitting)
add_project_test(mpi ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/splitting_test.py
                 $<TARGET_FILE:computectl> ${CMAKE_CURRENT_BINARY_DIR}/mocks Ranks)
set_tests_properties(splitting mpi PROPERTIES DEPENDS pieces)

foreach(name IN ITEMS rasters cells outputs flow)
  add_project_test(${name} ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/files/${name}_test.py)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "COMPUTECTL=$<TARGET_FILE:computectl>;MOCKS=${CMAKE_CURRENT_BINARY_DIR}/mocks;DATA=${LIBCOMPUTE_DATA}")
endforeach()

foreach(name IN ITEMS record replay)
  add_project_test(program_${name} ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/replay/${name}_test.py)
  set_tests_properties(program_${name} PROPERTIES ENVIRONMENT
    "COMPUTECTL=$<TARGET_FILE:computectl>;DATA=${LIBCOMPUTE_DATA}")
endforeach()

add_subdirectory(bindings)
add_subdirectory(installed)
add_subdirectory(sanitizers)
add_subdirectory(amd)
add_subdirectory(guides)
include(portability.cmake)
