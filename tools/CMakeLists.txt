configure_file(Paths.h.in Paths.h @ONLY)
include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB driver CONFIGURE_DEPENDS poly/*.cpp)
add_executable(poly ${driver})
add_executable(Poly::poly ALIAS poly)

# Loading libLLVM would add 10 ms to every compile. The archives are named by
# file because their CMake targets also ask for z3, zstd and libxml2.
find_library(POLY_LLVM_SUPPORT libLLVMSupport.a HINTS ${LLVM_LIBRARY_DIRS})
find_library(POLY_LLVM_DEMANGLE libLLVMDemangle.a HINTS ${LLVM_LIBRARY_DIRS})
if(POLY_LLVM_SUPPORT AND POLY_LLVM_DEMANGLE)
  target_link_libraries(poly PRIVATE
    PolyFormats ${POLY_LLVM_SUPPORT} ${POLY_LLVM_DEMANGLE})
else()
  target_link_libraries(poly PRIVATE PolyFormats LLVM)
endif()
target_link_options(poly PRIVATE LINKER:--gc-sections)

# One program acts by its file's name. These are copies and not links, so that
# a user's own link to one of them may have any name.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/shims)
foreach(copy
    bin/poly-opt bin/poly-clang bin/poly-clang++ bin/poly-flang bin/poly-rustc
    shims/opt shims/clang shims/clang++ shims/flang)
  add_custom_command(TARGET poly POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy
            $<TARGET_FILE:poly> ${PROJECT_BINARY_DIR}/${copy}
    BYPRODUCTS ${PROJECT_BINARY_DIR}/${copy})
  list(APPEND POLY_PROGRAMS ${copy})
endforeach()
set(POLY_PROGRAMS bin/poly ${POLY_PROGRAMS} PARENT_SCOPE)

if(POLY_BUILD_TESTS)
  add_library(PolyComparison STATIC EXCLUDE_FROM_ALL
    poly-compare/Comparison.cpp)
  target_include_directories(PolyComparison PUBLIC poly-compare)
  target_link_libraries(PolyComparison PUBLIC PolyConfig LLVM)

  add_executable(poly-compare EXCLUDE_FROM_ALL poly-compare/Main.cpp)
  target_link_libraries(poly-compare PRIVATE PolyComparison)

  file(GLOB generator CONFIGURE_DEPENDS poly-fuzz/*.cpp)
  add_executable(poly-fuzz EXCLUDE_FROM_ALL ${generator})
  target_link_libraries(poly-fuzz PRIVATE PolyComparison)
endif()
