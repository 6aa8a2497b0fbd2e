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
