file(GLOB_RECURSE stages CONFIGURE_DEPENDS
  Support/*.cpp Analysis/*.cpp Transform/*.cpp CodeGen/*.cpp)
add_library(PolyCore STATIC ${stages})
target_link_libraries(PolyCore PUBLIC PolyConfig ${POLY_ISL_LIBRARY})
target_precompile_headers(PolyCore PRIVATE
  <isl/isl-noexceptions.h> <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>
  <llvm/Support/Error.h> <map>)

# The host provides LLVM, so the plugin links none of it.
file(GLOB plugin CONFIGURE_DEPENDS Plugin/*.cpp)
if(plugin)
  add_library(Poly MODULE ${plugin})
  target_link_libraries(Poly PRIVATE PolyCore)
  target_link_options(Poly PRIVATE LINKER:--exclude-libs,ALL)
endif()
