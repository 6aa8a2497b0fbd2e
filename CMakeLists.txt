cmake_minimum_required(VERSION 3.21)
project(Poly VERSION 0.1.0 LANGUAGES C CXX)

if(NOT PROJECT_IS_TOP_LEVEL)
  # In another project Poly is a tool, which is to be fast in any kind of build.
  set(CMAKE_BUILD_TYPE Release)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(POLY_BUILD_TESTS "Offer the check-poly target and its tools" ${PROJECT_IS_TOP_LEVEL})
option(POLY_INSTALL "Offer the install and package targets" ${PROJECT_IS_TOP_LEVEL})

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# libLLVM exports its own isl_* symbols, so isl must be a position-independent
# static library whose symbols the plugin keeps to itself.
find_library(POLY_ISL_LIBRARY libPollyISL.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
set(POLY_ISL_INCLUDE_DIR ${LLVM_INCLUDE_DIR}/polly CACHE PATH
    "The folder that holds isl/isl-noexceptions.h and isl's C headers")

add_library(PolyConfig INTERFACE)
target_include_directories(PolyConfig INTERFACE include)
target_include_directories(PolyConfig SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${POLY_ISL_INCLUDE_DIR})
target_compile_options(PolyConfig INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -Wno-deprecated-declarations -fno-exceptions -fno-rtti)

add_subdirectory(lib)
add_subdirectory(runtime)
add_subdirectory(tools)
include(cmake/PolyOptimize.cmake)
if(POLY_INSTALL)
  include(cmake/Install.cmake)
endif()
if(POLY_BUILD_TESTS)
  add_subdirectory(test)
endif()
