# What find_package and pkg-config need. Every path in them is relative, so the tree can be moved.
include(CMakePackageConfigHelpers)

install(EXPORT libcompute NAMESPACE libcompute:: FILE libcompute-targets.cmake
        DESTINATION lib/cmake/libcompute)
install(FILES cmake/libcompute-config.cmake DESTINATION lib/cmake/libcompute)
# Every release serves the programs of the earlier ones.
write_basic_package_version_file(libcompute-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/libcompute-config-version.cmake DESTINATION lib/cmake/libcompute)

configure_file(cmake/libcompute.pc.in libcompute.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/libcompute.pc DESTINATION lib/pkgconfig)
