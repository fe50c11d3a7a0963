add_project_test(guides ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/guides_test.py
                 $<TARGET_FILE:computectl>)
# The guides share kernels with the self-test, which leaves them in the cache.
set_tests_properties(guides PROPERTIES DEPENDS selftest ENVIRONMENT DATA=${LIBCOMPUTE_DATA})
