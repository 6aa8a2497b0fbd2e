# Programs in any language link this, so it uses nothing of the C++ library.
file(GLOB gpu CONFIGURE_DEPENDS Gpu/*.cpp)
add_library(PolyGpu STATIC ${gpu})
target_include_directories(PolyGpu PRIVATE ../include)
# A fortified longjmp refuses to switch between the emulator's stacks.
target_compile_options(PolyGpu PRIVATE
  -Wall -Wextra -Wno-missing-field-initializers -fno-exceptions -fno-rtti
  -U_FORTIFY_SOURCE)
set_target_properties(PolyGpu PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Shared, so that a process has one copy, and any MPI can be put behind it.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 QUIET COMPONENTS CXX)
if(NOT MPI_FOUND)
  message(STATUS "No library for the mpi target: it needs Open MPI or MPICH")
  return()
endif()
file(GLOB mpi CONFIGURE_DEPENDS Mpi/*.cpp)
add_library(PolyMpi SHARED ${mpi})
target_include_directories(PolyMpi PRIVATE ../include)
target_compile_options(PolyMpi PRIVATE
  -Wall -Wextra -Wno-missing-field-initializers -fno-exceptions -fno-rtti)
target_link_libraries(PolyMpi PRIVATE MPI::MPI_CXX)
target_link_options(PolyMpi PRIVATE LINKER:-z,nodelete)
