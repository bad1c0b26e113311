# The target test-programs: tests/unit/test_NAME.c and tests/tools/NAME.c, built into tests/.

enable_testing()
add_custom_target(test-programs)

function(add_test_program source)
    cmake_path(GET source STEM name)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_link_libraries(${name} PRIVATE ${ARGN} sonde-host)
    add_dependencies(test-programs ${name})
endfunction()

file(GLOB tool_sources CONFIGURE_DEPENDS tests/tools/*.c)
foreach(source ${tool_sources})
    add_test_program(${source})
endforeach()

set(unit_libraries cmocka)
file(GLOB support_sources CONFIGURE_DEPENDS tests/unit/support_*.c)
if(support_sources)
    add_library(unit-support OBJECT EXCLUDE_FROM_ALL ${support_sources})
    target_link_libraries(unit-support PUBLIC sonde-libraries)
    list(PREPEND unit_libraries unit-support)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/test_*.c)
foreach(source ${unit_sources})
    add_test_program(${source} ${unit_libraries})
    cmake_path(GET source STEM name)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()
