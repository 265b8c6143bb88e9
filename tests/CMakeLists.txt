# tests/LAYER/test_X.c becomes the test LAYER.X. Other files in tests/LAYER are its helpers, and
# tests/support serves every layer.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka was not found, so the tests are not built")
  return()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC view PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           DEMO_PATH="${PROJECT_SOURCE_DIR}/samples/pipeline" INDEXER_PATH="${PROJECT_SOURCE_DIR}/samples/indexer"
                           PROGRAM_PATH="${PROJECT_BINARY_DIR}/corelanes")

add_executable(drrun EXCLUDE_FROM_ALL cli/stand_in/drrun.c)
target_link_libraries(drrun PRIVATE test_support)
set_target_properties(drrun PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/dynamorio/bin64)
target_compile_definitions(test_support PUBLIC STAND_IN_HOME="${CMAKE_CURRENT_BINARY_DIR}/dynamorio")

add_custom_target(tests DEPENDS corelanes drrun)
foreach(layer base binary trace code sync sched model store view export ui cli)
  file(GLOB programs CONFIGURE_DEPENDS ${layer}/test_*.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${layer}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  foreach(source ${programs})
    get_filename_component(name ${source} NAME_WE)
    string(REGEX REPLACE "^test_" "${layer}." name ${name})
    add_executable(${name} EXCLUDE_FROM_ALL ${source} ${helpers})
    target_link_libraries(${name} PRIVATE ${layer} test_support)
    add_dependencies(tests ${name})
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
endforeach()

add_test(NAME ui.terminal COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/ui/terminal.sh $<TARGET_FILE:corelanes>)
