# Each language works from an install that was moved, and is held to the command line's bytes.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_project_test(bindings_install ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/harness.py
                 ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${folder})
# The self-test leaves most of the kernels in the cache.
set_tests_properties(bindings_install PROPERTIES FIXTURES_SETUP moved_install DEPENDS selftest)

foreach(language IN ITEMS fortran)
  add_project_test(${language} ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${language}_test.py ${folder})
  set_tests_properties(${language} PROPERTIES FIXTURES_REQUIRED moved_install)
endforeach()
