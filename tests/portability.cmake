# Failing drivers, other devices and other compilers. docs/portability.md describes them.
set_tests_properties(sweep PROPERTIES ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:mock_calls>
                                      DEPENDS selftest)

set(runtimes ${TEST_PYTHON} ${PROJECT_SOURCE_DIR}/tools/runtimes
             --computectl $<TARGET_FILE:computectl>)

# PoCL poses as GPUs, and refuses what they would. Each takes minutes to compile every case.
set(as_gpu OCL_ICD_VENDORS=libpocl.so.2 LD_PRELOAD=$<TARGET_FILE:mock_device>)
add_project_test(as_amd computectl selftest --device amd:0 --deadline 10m --only
  stencil,fill/61x67,scale,field/1025x31,field/both-paths,field/double-far,convolve/same,convolve/1025,convolve/line,convolve/whole)
set_tests_properties(as_amd PROPERTIES ENVIRONMENT "${as_gpu}" COST 400)

add_project_test(as_small_gpu computectl selftest --device generic:0 --deadline 10m --only
  driver,memory/addresses,local-memory,stencil/37x1024,stencil/window,stencil/double,fill/61x67,scale/4x4x1025,scale/double,field/static,convolve/1024,convolve/batch)
set_tests_properties(as_small_gpu PROPERTIES COST 300 ENVIRONMENT
  "${as_gpu};MOCK_VENDOR_ID=0x8086;MOCK_LOCAL_KIB=32;MOCK_MAX_GROUP=32;MOCK_FP64=0")

add_project_test(sweep_as_amd libcompute_tests --source-file=*/sweep_test.cpp
                 "--test-case=every call of*,a long transfer*")
set_tests_properties(sweep_as_amd PROPERTIES DEPENDS as_amd ENVIRONMENT
  "LIBCOMPUTE_TEST_DEVICE=amd:0;LD_PRELOAD=$<TARGET_FILE:mock_calls>:$<TARGET_FILE:mock_device>")

# rusticl takes ten seconds or more to compile each field and each transform.
add_project_test(rusticl ${runtimes} rusticl --only
  driver,memory,arithmetic,compiler,local-memory,stencil,fill,scale,field/no-sources,field/both-paths,convolve/same,convolve/batch,evaluate/complex,runtime-loop-bound,neighbour-min,scale-tail)
add_project_test(oclgrind_selftest ${runtimes} oclgrind --only
  driver,local-memory/sums,stencil,fill/61x67,scale,field/1025x31,field/negative-k,field/dipoles,field/far-series,convolve/same,convolve/batch,convolve/3-d,convolve/line,convolve/whole)
add_project_test(oclgrind ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/oclgrind_test.py
                 $<TARGET_FILE:computectl> ${PROJECT_SOURCE_DIR}/tools/runtimes)
set_tests_properties(rusticl oclgrind_selftest oclgrind PROPERTIES COST 200)
