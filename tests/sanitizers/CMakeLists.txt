# The suites that start threads, in a program that is much quicker to build than all the tests.
if(LIBCOMPUTE_SANITIZE STREQUAL thread)
  add_executable(thread_tests ../support/main.cpp ../support/support.cpp ../library/threads_test.cpp
                              ../library/host_arrays_test.cpp ../library/pieces_test.cpp)
  set_source_files_properties(../support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(thread_tests PRIVATE ..)
  target_compile_definitions(thread_tests PRIVATE DATA_FOLDER="${LIBCOMPUTE_DATA}")
  target_link_libraries(thread_tests PRIVATE libcompute::compute doctest::doctest fmt::fmt
                                             Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(thread_tests mock_bus)
  add_project_test(sanitized_threads thread_tests --source-file=*/threads_test.cpp)
  add_project_test(sanitized_staging thread_tests --source-file=*/host_arrays_test.cpp,*/pieces_test.cpp)
  set_tests_properties(sanitized_staging PROPERTIES ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:mock_bus>)
  set_tests_properties(sanitized_threads sanitized_staging PROPERTIES LABELS thread_tests)
endif()
