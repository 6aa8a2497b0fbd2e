find_package(GTest)
find_program(POLY_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
if(NOT GTest_FOUND OR NOT POLY_LIT)
  message(STATUS "No check-poly target: it needs GoogleTest and lit")
  return()
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

file(GLOB units CONFIGURE_DEPENDS Unit/*.cpp)
add_executable(poly-unit-tests EXCLUDE_FROM_ALL ${units}
  ../runtime/Mpi/Elements.cpp)
target_link_libraries(poly-unit-tests PRIVATE PolyCore LLVM GTest::gtest_main)
target_link_options(poly-unit-tests PRIVATE LINKER:--exclude-libs,ALL)

# All that lit needs, for running single tests by hand.
add_custom_target(test-tools)
add_dependencies(test-tools poly PolyGpu poly-compare poly-fuzz)
foreach(optional Poly PolyMpi)
  if(TARGET ${optional})
    add_dependencies(test-tools ${optional})
  endif()
endforeach()

add_custom_target(check-poly USES_TERMINAL VERBATIM
  COMMAND poly-unit-tests --gtest_brief=1
  COMMAND ${POLY_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(check-poly test-tools)
