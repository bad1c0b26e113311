# Builds collectors/ARCH/sonde-collector for each row of architectures.txt that has a compiler, and
# sets EMBEDDED_COLLECTORS_SOURCE to the generated file that embeds them in the host.
#
# CMake knows one compiler a build tree, so the collectors are made by custom commands.

file(GLOB collector_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
     src/base/*.c src/stream/*.c src/events/*.c src/collector/*.c)

file(GLOB lean_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/collector/lean/*.c)

# The files that go through a stack word by word, or a file byte by byte, are built for speed, and
# the others for size.
set(inner_loops "^(base/digest|stream/(filter|sieve|words_encode))\\.c$")

# Sets OUT to the compiler for an architecture, or to a false value.
function(find_collector_compiler arch triplet out)
    find_program(compiler ${triplet}-gcc NO_CACHE NO_CMAKE_SYSTEM_PATH)
    if(NOT compiler AND arch STREQUAL CMAKE_SYSTEM_PROCESSOR)
        set(compiler ${CMAKE_C_COMPILER})
    endif()
    set(${out} ${compiler} PARENT_SCOPE)
endfunction()

# Sets OUT to the path of one of a compiler's own files, or to nothing.
function(find_compiler_file compiler name out)
    execute_process(COMMAND ${compiler} -print-file-name=${name}
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT IS_ABSOLUTE "${path}")
        set(path "")
    endif()
    set(${out} "${path}" PARENT_SCOPE)
endfunction()

# Builds the library for Intel's ITT API, and sets OUT to an object file that holds it.
# packaging/collector.mk does the same.
function(add_itt_library arch compiler out)
    set(sources ${PROJECT_SOURCE_DIR}/src/collector/itt)
    set(library ${PROJECT_BINARY_DIR}/CMakeFiles/collectors/${arch}/itt.so)
    # It runs inside the program: stacks pass through it, and it calls the program's C library.
    set(flags ${ARGN} -Os -fPIC -fvisibility=hidden -fno-stack-protector -fno-ident
        -fasynchronous-unwind-tables -Wl,-z,norelro,-z,noseparate-code,--build-id=none)
    list(REMOVE_ITEM flags -mpreferred-stack-boundary=2)
    if(arch STREQUAL aarch64)
        list(APPEND flags -mno-outline-atomics)
    endif()
    add_custom_command(OUTPUT ${library}.o
        COMMAND ${compiler} ${flags} -shared -nostdlib -s -Wl,--gc-sections,-z,noexecstack,-z,now
                ${sources}/library.c -lgcc -o ${library}
        COMMAND ${compiler} ${ARGN} "-DITT_LIBRARY=\"${library}\"" -c ${sources}/embed.c
                -o ${library}.o
        DEPENDS ${sources}/library.c ${sources}/embed.c ${PROJECT_SOURCE_DIR}/include/sonde.h
        COMMENT "Building the ITT library for ${arch}" VERBATIM)
    set(${out} ${library}.o PARENT_SCOPE)
endfunction()

function(add_collector arch triplet debian_arch musl_triplet)
    find_collector_compiler(${arch} ${triplet} compiler)
    if(NOT compiler)
        string(REPLACE "_" "-" package gcc-${triplet})
        message(NOTICE "No ${arch} collector: it needs ${triplet}-gcc "
                       "(Debian packages ${package} and libc6-dev-${debian_arch}-cross)")
        return()
    endif()

    set(code_flags -g0 -fno-pie -fomit-frame-pointer -ffunction-sections -fdata-sections
        -fno-asynchronous-unwind-tables -fno-unwind-tables -fmerge-all-constants ${ARGN})
    set(flags ${SONDE_FLAGS} ${code_flags} -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
    set(sources ${collector_sources})
    set(musl ${SONDE_SYSROOTS}/${debian_arch}/usr/lib/${musl_triplet})
    if(SONDE_SYSROOTS AND EXISTS ${musl}/libc.a)
        find_compiler_file(${compiler} include compiler_headers)
        list(APPEND flags -nostdinc -isystem ${SONDE_SYSROOTS}/${debian_arch}/usr/include/${musl_triplet}
             -isystem ${compiler_headers})
        list(APPEND sources ${lean_sources})
        # Each pads the file to a page, of 64 KB on arm64; and static musl never applies RELRO.
        set(link_first -Wl,-z,norelro,-z,noseparate-code -nostdlib ${musl}/crt1.o ${musl}/crti.o)
        set(link_last -Wl,--start-group ${musl}/libc.a -lgcc -Wl,--end-group ${musl}/crtn.o)
    else()
        find_compiler_file(${compiler} libc.a static_libc)
        if(NOT static_libc)
            message(NOTICE "No ${arch} collector: ${compiler} has no static C library "
                           "(Debian package libc6-dev-${debian_arch}-cross)")
            return()
        endif()
    endif()

    add_itt_library(${arch} ${compiler} objects ${flags})
    # x86 reaches the slots of a small frame with shorter instructions.
    set(small_frames "")
    if(arch MATCHES "86")
        set(small_frames -fno-inline-functions-called-once -malign-data=abi)
    endif()
    foreach(source ${sources})
        set(object ${PROJECT_BINARY_DIR}/CMakeFiles/collectors/${arch}/${source}.o)
        set(optimization -Os -flto ${small_frames})
        if(source MATCHES "${inner_loops}")
            set(optimization -O2 -flto)
        elseif(source MATCHES "/lean/") # the C library calls it, unseen by the optimizer
            set(optimization -Os -fno-builtin)
        endif()
        add_custom_command(OUTPUT ${object}
            COMMAND ${compiler} ${flags} ${optimization} -MMD -MF ${object}.d
                    -c ${PROJECT_SOURCE_DIR}/src/${source} -o ${object}
            DEPENDS ${PROJECT_SOURCE_DIR}/src/${source}
            DEPFILE ${object}.d
            COMMENT "Building ${source} for ${arch}" VERBATIM)
        list(APPEND objects ${object})
    endforeach()

    set(collector ${PROJECT_BINARY_DIR}/collectors/${arch}/sonde-collector)
    add_custom_command(OUTPUT ${collector}
        COMMAND ${compiler} ${code_flags} -Os -flto -flto-partition=one ${small_frames}
                -static -no-pie -s -Wl,--gc-sections -Wl,-z,noexecstack
                ${link_first} ${objects} ${link_last} -o ${collector}
        DEPENDS ${objects}
        COMMENT "Linking the ${arch} collector" VERBATIM)
    set(collectors ${collectors} ${collector} PARENT_SCOPE)
endfunction()

set(collectors "")
if(SONDE_COLLECTORS_FROM)
    file(GLOB collectors CONFIGURE_DEPENDS ${SONDE_COLLECTORS_FROM}/collectors/*/sonde-collector)
else()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/architectures.txt)
    file(STRINGS cmake/architectures.txt rows REGEX "^[a-z]")
    foreach(row ${rows})
        separate_arguments(row)
        list(GET row 0 arch)
        if(NOT SONDE_ARCHITECTURES OR " ${SONDE_ARCHITECTURES} " MATCHES " ${arch} ")
            add_collector(${row})
        endif()
    endforeach()
endif()
add_custom_target(collectors DEPENDS ${collectors})

set(EMBEDDED_COLLECTORS_SOURCE ${PROJECT_BINARY_DIR}/embedded_collectors.c)
list(TRANSFORM collectors REPLACE "^.*/([^/]+)/sonde-collector$" "\\1" OUTPUT_VARIABLE architectures)
embed_files(${EMBEDDED_COLLECTORS_SOURCE} embedded_collector target/embedded.h
    "${collectors}" "${architectures}" "Embedding the collectors")
