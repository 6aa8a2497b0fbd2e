# What the plugin shares with the poly command. It needs only LLVM's Support.
set(formats FunctionNames Options ReadSchedule Report WriteSchedule Yaml)
list(TRANSFORM formats REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/Support/\\1.cpp")
add_library(PolyFormats STATIC ${formats})
target_link_libraries(PolyFormats PUBLIC PolyConfig)

file(GLOB_RECURSE stages CONFIGURE_DEPENDS
  Support/*.cpp Analysis/*.cpp Transform/*.cpp CodeGen/*.cpp Explain/*.cpp)
list(REMOVE_ITEM stages ${formats})
add_library(PolyCore STATIC ${stages})
target_link_libraries(PolyCore PUBLIC PolyFormats ${POLY_ISL_LIBRARY})
target_precompile_headers(PolyCore PRIVATE
  <isl/isl-noexceptions.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
  <llvm/Support/Error.h> <map>)

# The host provides LLVM, so the plugin links none of it.
file(GLOB plugin CONFIGURE_DEPENDS Plugin/*.cpp)
add_library(Poly MODULE ${plugin})
add_library(Poly::Plugin ALIAS Poly)
target_link_libraries(Poly PRIVATE PolyCore)
target_link_options(Poly PRIVATE LINKER:--exclude-libs,ALL)
