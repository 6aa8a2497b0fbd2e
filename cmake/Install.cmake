# lib/poly has the layout of the build folder, in which each program finds the
# rest from its own path. The links in bin are relative, so the tree can move.
set(home lib/poly)
install(TARGETS Poly PolyGpu DESTINATION ${home}/lib)
if(TARGET PolyMpi)
  set_property(TARGET PolyMpi PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS PolyMpi DESTINATION ${home}/lib)
endif()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(program ${POLY_PROGRAMS})
  cmake_path(GET program PARENT_PATH folder)
  cmake_path(GET program FILENAME name)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/${program} DESTINATION ${home}/${folder})
  if(folder STREQUAL bin)
    file(CREATE_LINK ../${home}/${program} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION bin)
  endif()
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(PolyConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/PolyConfig.cmake cmake/PolyOptimize.cmake
  ${PROJECT_BINARY_DIR}/PolyConfigVersion.cmake DESTINATION lib/cmake/Poly)

install(DIRECTORY docs examples DESTINATION share/doc/poly)
install(FILES README.md DESTINATION share/doc/poly OPTIONAL)
install(FILES NOTICE DESTINATION share/doc/poly RENAME copyright)
find_file(POLY_LLVM_LICENSE NAMES copyright LICENSE.TXT NO_DEFAULT_PATH
  PATHS /usr/share/doc/llvm-${LLVM_VERSION_MAJOR}-dev ${LLVM_INCLUDE_DIR}/llvm/Support)
if(POLY_LLVM_LICENSE)
  install(FILES ${POLY_LLVM_LICENSE} DESTINATION share/doc/poly RENAME copyright.llvm)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME poly)
set(CPACK_PACKAGE_CONTACT "The Poly project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "polyhedral loop optimizer for LLVM")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A plugin and drivers for clang, flang, rustc and opt that tile, vectorize and
parallelize loop nests, and keep every bit of their results.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${llvm} (>= 1:${llvm}.${LLVM_VERSION_MINOR}~), libomp-${llvm}-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "flang-${llvm}, lld-${llvm}, llvm-${llvm}")
# It has a /usr/bin/poly too.
set(CPACK_DEBIAN_PACKAGE_CONFLICTS polyml)
set(CPACK_STRIP_FILES ON)
include(CPack)
