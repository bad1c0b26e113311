# tests/fuzz, built as tests/fuzz: with libFuzzer if SONDE_FUZZ is on, else with a seeded mutator.

set(fuzz ${PROJECT_SOURCE_DIR}/tests/fuzz)
set(specimen ${PROJECT_BINARY_DIR}/tests/fuzz-specimen)
set(compile ${CMAKE_C_COMPILER} -O2 -g -fdebug-prefix-map=${fuzz}=.)
set(link -nostdlib -Wl,--build-id,-z,noseparate-code,-z,norelro)
add_custom_command(OUTPUT ${specimen} DEPENDS ${fuzz}/program/main.c ${fuzz}/program/library.c
    COMMAND ${compile} -fPIC -c program/library.c -o ${specimen}.o
    COMMAND ${compile} -fPIC -gdwarf-4 -gz -shared ${link} program/library.c -o ${specimen}.so
    COMMAND ${compile} -fPIC -gdwarf-5 -gsplit-dwarf -c program/library.c -o ${specimen}-split.o
    COMMAND ${compile} -shared ${link} ${specimen}-split.o -o ${specimen}-split.so
    COMMAND ${compile} -static ${link} ${fuzz}/program/main.c -o ${specimen}
    WORKING_DIRECTORY ${fuzz} VERBATIM)

file(GLOB fuzz_sources CONFIGURE_DEPENDS ${fuzz}/*.c)
if(SONDE_FUZZ)
    list(REMOVE_ITEM fuzz_sources ${fuzz}/mutator.c)
else()
    list(REMOVE_ITEM fuzz_sources ${fuzz}/libfuzzer.c)
endif()
# None of these starts or samples a process.
set(collector_parts annotation_spans annotations catalog elf_probe file_service forwarder line_file
    procfs record_options serve upload zip_probe)
list(TRANSFORM collector_parts REPLACE ".+" "src/collector/\\0.c")

add_library(fuzz-main OBJECT EXCLUDE_FROM_ALL src/cli/main.c)
target_compile_definitions(fuzz-main PRIVATE main=sonde_main)
target_link_libraries(fuzz-main PRIVATE sonde-libraries)

add_executable(fuzz EXCLUDE_FROM_ALL ${fuzz_sources} ${collector_parts} ${specimen})
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_definitions(fuzz PRIVATE TESTS_DIRECTORY="${PROJECT_SOURCE_DIR}/tests"
    SPECIMEN_PROGRAM="${specimen}")
target_link_libraries(fuzz PRIVATE fuzz-main sonde-cli sonde-host)

# The calls that confine.c guards, and those that a target answers itself.
foreach(source ${fuzz_sources})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} wraps REGEX "^(GUARD|STAND_IN)")
    list(TRANSFORM wraps REPLACE "^[^,]*, ([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
    target_link_options(fuzz PRIVATE ${wraps})
endforeach()

add_dependencies(test-programs fuzz)
if(SONDE_FUZZ)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
elseif(SONDE_SANITIZE)
    add_test(NAME fuzz COMMAND fuzz)
    set_tests_properties(fuzz PROPERTIES TIMEOUT 600)
endif()
