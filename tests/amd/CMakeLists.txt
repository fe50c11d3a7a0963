add_executable(plan_everything plan_everything.cpp dry_driver.cpp)
set_target_properties(plan_everything PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(plan_everything PRIVATE ..)
target_compile_definitions(plan_everything PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_compile_options(plan_everything PRIVATE -O0)
target_link_libraries(plan_everything PRIVATE libcompute::compute fmt::fmt system::opencl)
add_dependencies(plan_everything mock_device)

add_project_test(amd_exactness ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/exactness_test.py)
set(machine_code ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/machine_code_test.py
                 --build ${PROJECT_BINARY_DIR})
add_project_test(amd_machine_code ${machine_code} --target gfx900 --target gfx90a --target gfx1030)
add_project_test(amd_rocm_code ${machine_code} --target gfx942 --target gfx1100 --target gfx1201)
set_tests_properties(amd_machine_code amd_rocm_code PROPERTIES COST 500)
