# Programs in C and C++ that use the moved install of tests/bindings, or fetch the sources.
foreach(name IN ITEMS installed host_program fetched)
  add_project_test(${name} ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py
                   ${PROJECT_BINARY_DIR}/tests/bindings/installed)
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED moved_install
                                          ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/bindings)
endforeach()

# The tests compile these themselves. This only tells clang-tidy of them.
file(GLOB programs CONFIGURE_DEPENDS *.c *.cpp ${PROJECT_SOURCE_DIR}/docs/examples/*.c)
add_library(installed_programs OBJECT EXCLUDE_FROM_ALL ${programs})
set_target_properties(installed_programs PROPERTIES UNITY_BUILD OFF)
target_compile_options(installed_programs PRIVATE -Wno-unused-parameter)
target_link_libraries(installed_programs PRIVATE libcompute::compute)
