set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(compute-backend-faulty MODULE faulty_plugin.cpp)
set_target_properties(compute-backend-faulty PROPERTIES PREFIX "")
target_link_libraries(compute-backend-faulty PRIVATE compute_base ${CMAKE_DL_LIBS})
target_compile_definitions(compute-backend-faulty PRIVATE
  CPU_PLUGIN="$<TARGET_FILE:compute-backend-cpu>")

add_library(mock_driver MODULE driver.cpp)

add_library(mock_disk MODULE disk.cpp)
target_link_libraries(mock_disk PRIVATE ${CMAKE_DL_LIBS})

foreach(name IN ITEMS bus calls cuda device faulty_unit)
  add_library(mock_${name} MODULE ${name}.cpp)
  target_compile_definitions(mock_${name} PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_options(mock_${name} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(mock_${name} PRIVATE system::opencl ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
target_link_options(mock_cuda PRIVATE LINKER:-soname,libcuda.so.1)

add_library(mock_nvml MODULE nvml.cpp)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)
