# Each NAME_fuzz.cpp is one libFuzzer program. docs/files.md says how to run them.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "LIBCOMPUTE_FUZZ needs clang. Configure a new folder with CXX=clang++.")
endif()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(computectl_files PUBLIC -g -O1 -fsanitize=fuzzer-no-link ${sanitizers})
target_compile_definitions(computectl_files PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(computectl_files PUBLIC ${sanitizers})

file(GLOB harnesses CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS harnesses)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE computectl_files)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
