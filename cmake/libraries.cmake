# The host's libraries, as the target sonde-libraries. All that are missing are named at once.

add_library(sonde-libraries INTERFACE)
set(missing_packages "")

function(require_library library header debian_package)
    find_path(${library}_INCLUDE_DIR ${header})
    find_library(${library}_LIBRARY ${library})
    if(${library}_INCLUDE_DIR AND ${library}_LIBRARY)
        target_include_directories(sonde-libraries SYSTEM INTERFACE ${${library}_INCLUDE_DIR})
        target_link_libraries(sonde-libraries INTERFACE ${${library}_LIBRARY})
    else()
        set(missing_packages "${missing_packages} ${debian_package}" PARENT_SCOPE)
    endif()
endfunction()

# scripts/install-packages reads the last column.
require_library(dw       elfutils/libdw.h     libdw-dev)
require_library(elf      libelf.h             libelf-dev)
require_library(zstd     zstd.h               libzstd-dev)
require_library(z        zlib.h               zlib1g-dev)
require_library(deflate  libdeflate.h         libdeflate-dev)
require_library(lzma     lzma.h               liblzma-dev)
require_library(sqlite3  sqlite3.h            libsqlite3-dev)
require_library(jansson  jansson.h            libjansson-dev)
require_library(inih     ini.h                libinih-dev)
require_library(iberty   libiberty/demangle.h libiberty-dev)
require_library(capstone capstone/capstone.h  libcapstone-dev)
require_library(microhttpd microhttpd.h       libmicrohttpd-dev)
require_library(md        md5.h                libmd-dev)

if(missing_packages)
    message(FATAL_ERROR "Libraries are missing. 'make demo' installs them, or on Debian and Ubuntu:\n"
                        "  sudo apt-get install${missing_packages}")
endif()

target_link_libraries(sonde-libraries INTERFACE pthread ${CMAKE_DL_LIBS} m)
# A library that is only loaded on demand, as libmicrohttpd is, must not be loaded at each start.
target_link_options(sonde-libraries INTERFACE -Wl,--as-needed)
