# Makes OUTPUT, a C file with each of FILES under the matching one of NAMES: see embed.cmake.
function(embed_files output type header files names comment)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DTYPE=${type} -DHEADER=${header}
                "-DFILES=${files}" "-DNAMES=${names}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
        DEPENDS ${files} cmake/embed.cmake
        COMMENT "${comment}" VERBATIM)
endfunction()
