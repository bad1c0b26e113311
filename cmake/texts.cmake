# Embeds src/cli/texts in sonde: the manual page's outline, and the shells' completion scripts.

set(texts ${PROJECT_SOURCE_DIR}/src/cli/texts)
file(GLOB text_names CONFIGURE_DEPENDS RELATIVE ${texts} ${texts}/*)
list(TRANSFORM text_names PREPEND ${texts}/ OUTPUT_VARIABLE text_files)
embed_files(${PROJECT_BINARY_DIR}/embedded_texts.c cli_text cli/texts.h
    "${text_files}" "${text_names}" "Embedding the manual page and the completions")
target_sources(sonde-cli PRIVATE ${PROJECT_BINARY_DIR}/embedded_texts.c)
