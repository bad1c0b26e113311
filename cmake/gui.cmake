# Builds the page with Vite, and sets EMBEDDED_ASSETS_SOURCE to the generated file that embeds it.
# EMBEDDED_PAGE_FILES_SOURCE embeds gui/export as it is, so exports need no Node.js.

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
embed_files(${EMBEDDED_ASSETS_SOURCE} embedded_asset server/assets.h
    "${assets}" "${asset_names}" "Embedding the page")

file(GLOB page_file_names CONFIGURE_DEPENDS RELATIVE ${gui}/export ${gui}/export/*.js ${gui}/export/*.css)
list(TRANSFORM page_file_names PREPEND ${gui}/export/ OUTPUT_VARIABLE page_files)
set(EMBEDDED_PAGE_FILES_SOURCE ${PROJECT_BINARY_DIR}/embedded_page_files.c)
embed_files(${EMBEDDED_PAGE_FILES_SOURCE} page_file formats/page_files.h
    "${page_files}" "${page_file_names}" "Embedding the exports' scripts and styles")
