# Builds the page with Vite, and sets EMBEDDED_ASSETS_SOURCE to the generated file that embeds it.

set(gui ${PROJECT_SOURCE_DIR}/gui)
set(vite ${gui}/node_modules/vite/bin/vite.js)
find_program(node node NO_CACHE)
set(asset_names "")
set(assets "")
if(node AND EXISTS ${vite})
    set(asset_names index.html app.js app.css icon.svg)
    list(TRANSFORM asset_names PREPEND ${PROJECT_BINARY_DIR}/gui/ OUTPUT_VARIABLE assets)
    file(GLOB_RECURSE gui_sources CONFIGURE_DEPENDS ${gui}/src/* ${gui}/public/*)
    add_custom_command(OUTPUT ${assets}
        COMMAND ${node} ${vite} build --logLevel warn --emptyOutDir --outDir ${PROJECT_BINARY_DIR}/gui
        DEPENDS ${gui_sources} ${gui}/index.html ${gui}/vite.config.ts ${gui}/package-lock.json
        WORKING_DIRECTORY ${gui} COMMENT "Building the page" VERBATIM)
else()
    message(NOTICE "Building without the page of 'sonde gui'. It needs Node.js, and 'npm ci' in gui/; "
                   "'make demo' sees to both.")
endif()

set(EMBEDDED_ASSETS_SOURCE ${PROJECT_BINARY_DIR}/embedded_assets.c)
add_custom_command(OUTPUT ${EMBEDDED_ASSETS_SOURCE}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${EMBEDDED_ASSETS_SOURCE} -DTYPE=embedded_asset
            -DHEADER=server/assets.h "-DFILES=${assets}" "-DNAMES=${asset_names}"
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${assets} cmake/embed.cmake
    COMMENT "Embedding the page" VERBATIM)
