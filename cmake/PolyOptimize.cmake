# poly_optimize(<target> [SCHEDULE <file>] [OPTIONS --poly-NAME...])
#
# Compiles the C, C++ and Fortran of <target> with Poly, and links what that
# needs. Call it in the folder that makes <target>, after its sources are added.
#
# `poly flags` writes the flags into response files during the build. They hold
# a hash of the plugin and the schedule, so that a change to either compiles the
# sources again, even through a compiler cache.
function(poly_optimize target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" SCHEDULE OPTIONS)
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "write poly_optimize(<target> [SCHEDULE <file>] [OPTIONS --poly-NAME...])")
  endif()

  set(hosts)
  foreach(language C CXX Fortran)
    if(CMAKE_${language}_COMPILER_ID MATCHES "^(Clang|LLVMFlang)$"
       AND CMAKE_${language}_COMPILER_VERSION MATCHES "^22\\.")
      list(APPEND hosts ${language})
    endif()
  endforeach()
  if(NOT hosts)
    message(FATAL_ERROR "Poly needs a compiler of LLVM 22; configure a new build "
      "folder with CC=clang-22 CXX=clang++-22 FC=flang-22")
  endif()
  list(JOIN hosts , hosts)

  if(arg_SCHEDULE)
    get_filename_component(arg_SCHEDULE "${arg_SCHEDULE}" ABSOLUTE)
    list(APPEND arg_OPTIONS "--poly-schedule=${arg_SCHEDULE}")
  endif()
  get_target_property(has_lto ${target} INTERPROCEDURAL_OPTIMIZATION)
  if(has_lto)
    set(lto -flto)
  endif()

  # Poly's own build makes the libraries that `poly flags` looks for.
  foreach(library PolyGpu PolyMpi)
    if(TARGET ${library})
      add_dependencies(${target} ${library})
      list(APPEND libraries ${library})
    endif()
  endforeach()
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}.poly")
  add_custom_command(OUTPUT "${stem}-compile" "${stem}-link" VERBATIM
    COMMAND Poly::poly flags ${arg_OPTIONS} > "${stem}-compile"
    COMMAND Poly::poly flags ${arg_OPTIONS} --link ${lto} > "${stem}-link"
    DEPENDS Poly::poly "$<TARGET_FILE:Poly::Plugin>" ${libraries} ${arg_SCHEDULE}
    COMMENT "Writing Poly's flags for ${target}")

  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "\\$<")
  set_property(SOURCE ${sources} APPEND PROPERTY OBJECT_DEPENDS "${stem}-compile")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${hosts}>:@${stem}-compile>")
  # An archive is not linked, so its users are.
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    target_link_options(${target} INTERFACE "$<BUILD_INTERFACE:@${stem}-link>")
  else()
    target_link_options(${target} PRIVATE "@${stem}-link")
  endif()
endfunction()
