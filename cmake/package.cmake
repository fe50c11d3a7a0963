# The relocatable tarball. Unlike a plain install, it also carries the shared libraries that a
# GPU host may lack. The C and C++ runtimes stay out: the host's drivers need the host's own.

foreach(library IN ITEMS system::opencl system::clfft system::clblast system::xxhash fmt::fmt
                         system::zip system::png)
  get_target_property(path ${library} LOCATION)
  file(REAL_PATH ${path} file)
  soname_of(${library} soname)
  if(NOT soname)
    continue()  # A static library is already linked in.
  endif()
  install(FILES ${file} RENAME ${soname} DESTINATION lib/libcompute
          COMPONENT bundled EXCLUDE_FROM_ALL)
endforeach()

foreach(package IN ITEMS ocl-icd-opencl-dev libclfft-dev libclblast-dev libxxhash-dev libfmt-dev
                         libboost-dev libcli11-dev nlohmann-json3-dev libzip-dev libpng-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} RENAME ${package}.txt DESTINATION share/doc/libcompute/licences
            COMPONENT bundled EXCLUDE_FROM_ALL)
  endif()
endforeach()

install(FILES README.md CHANGELOG.md DESTINATION share/doc/libcompute)
install(DIRECTORY docs DESTINATION share/doc/libcompute)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME libcompute-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_INSTALL_CMAKE_PROJECTS
    "${PROJECT_BINARY_DIR};libcompute;ALL;/;${PROJECT_BINARY_DIR};libcompute;bundled;/")
set(CPACK_STRIP_FILES ON)
include(CPack)
