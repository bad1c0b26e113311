cmake_minimum_required(VERSION 3.22)
project(sonde C)

option(SONDE_WERROR "Treat compiler warnings as errors" OFF)
option(SONDE_SANITIZE "Build the host code under ASan and UBSan" OFF)
option(SONDE_FUZZ "With SONDE_SANITIZE and clang: let libFuzzer drive tests/fuzz" OFF)
set(SONDE_SYSROOTS "" CACHE PATH "Where scripts/fetch-musl unpacked its packages")
set(SONDE_ARCHITECTURES "" CACHE STRING "Build only these collectors, between spaces; empty for all")
set(SONDE_COLLECTORS_FROM "" CACHE PATH "Embed another build tree's collectors instead of building them")

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The host and every collector compile with these.
set(SONDE_FLAGS -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -O2 -g
    -Wall -Wextra -Wconversion -Wshadow -Wvla -I${PROJECT_SOURCE_DIR}/src
    -I${PROJECT_SOURCE_DIR}/include)
if(SONDE_WERROR)
    list(APPEND SONDE_FLAGS -Werror)
endif()
add_compile_options(${SONDE_FLAGS})

if(SONDE_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_options(${sanitizers} -O1)
    add_link_options(${sanitizers})
endif()

if(SONDE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link -gline-tables-only)
    add_link_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/libraries.cmake)
include(cmake/embedding.cmake)
include(cmake/collectors.cmake)
include(cmake/gui.cmake)

file(GLOB host_sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER host_sources EXCLUDE REGEX "/src/(collector|cli)/[^/]*$")
add_library(sonde-host STATIC ${host_sources} ${EMBEDDED_COLLECTORS_SOURCE} ${EMBEDDED_ASSETS_SOURCE}
    ${EMBEDDED_PAGE_FILES_SOURCE})
target_link_libraries(sonde-host PUBLIC sonde-libraries)
# Not for a collector, which must stay small.
set_source_files_properties(src/base/memory.c PROPERTIES COMPILE_DEFINITIONS WANTS_HUGE_PAGES)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main.c$")
add_library(sonde-cli OBJECT ${cli_sources})
target_link_libraries(sonde-cli PUBLIC sonde-libraries)
add_executable(sonde src/cli/main.c)
target_link_libraries(sonde PRIVATE sonde-cli sonde-host)
include(cmake/texts.cmake)

include(cmake/tests.cmake)
include(cmake/fuzz.cmake)
