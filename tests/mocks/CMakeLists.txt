set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(compute-backend-faulty MODULE faulty_plugin.cpp)
set_target_properties(compute-backend-faulty PROPERTIES PREFIX "")
target_link_libraries(compute-backend-faulty PRIVATE compute_base ${CMAKE_DL_LIBS})
target_compile_definitions(compute-backend-faulty PRIVATE
  CPU_PLUGIN="$<TARGET_FILE:compute-backend-cpu>")

add_library(mock_driver MODULE driver.cpp)
