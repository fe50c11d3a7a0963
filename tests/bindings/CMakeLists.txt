# Each language works from an install that was moved, and is held to the command line's bytes.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_project_test(bindings_install ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/harness.py
                 ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${folder})
# The self-test leaves most of the kernels in the cache.
set_tests_properties(bindings_install PROPERTIES FIXTURES_SETUP moved_install DEPENDS selftest)

foreach(language IN ITEMS fortran julia)
  add_project_test(${language} ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${language}_test.py ${folder})
  set_tests_properties(${language} PROPERTIES FIXTURES_REQUIRED moved_install)
endforeach()

set(wheel_test ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/wheel_test.py)
add_project_test(wheel ${wheel_test} build ${CMAKE_CURRENT_BINARY_DIR}/wheel)
set_tests_properties(wheel PROPERTIES FIXTURES_SETUP installed_wheel COST 900)
add_project_test(python ${wheel_test} run ${CMAKE_CURRENT_BINARY_DIR}/wheel ${folder}/answers
                 $<TARGET_FILE_DIR:compute-backend-faulty>)
set_tests_properties(python PROPERTIES FIXTURES_REQUIRED "installed_wheel;moved_install")

add_project_test(scipy_suite ${wheel_test} scipy ${CMAKE_CURRENT_BINARY_DIR}/wheel)
set_tests_properties(scipy_suite PROPERTIES FIXTURES_REQUIRED installed_wheel)
# The first of them moves the environment for a while.
set_tests_properties(python scipy_suite PROPERTIES RESOURCE_LOCK wheel_environment)

option(LIBCOMPUTE_TEST_PIP_ROUTES "Also test both kinds of pip install; each is a whole build" OFF)
if(LIBCOMPUTE_TEST_PIP_ROUTES)
  add_project_test(pip_routes ${wheel_test} routes ${CMAKE_CURRENT_BINARY_DIR}/routes)
endif()
