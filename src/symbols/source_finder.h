/* Finds the text of a source file that debug information names. */
#pragma once

#include "image/locate.h"
#include "symbols/line_table.h"

struct source_finder {
    string_list maps; /* OLD=NEW */
    struct search_path *source_search, *binary_search;
    struct debuginfod *servers; /* may be NULL */
};

struct source_query {
    const char *path;
    const uint8_t *checksum; /* MD5; may be NULL */
    /* A stranger's binary may name any file, so its paths count only within the user's directories.
     */
    bool is_foreign;
    const struct identity *build_id;
    uint64_t built_ns; /* when the binary was written; 0 if that is not known */
};

/* Stored in profiles: never renumber. */
enum source_state {
    SOURCE_NOT_FOUND = 0,
    SOURCE_FOUND = 1,
    SOURCE_EDITED = 2,    /* found, but changed since the build */
    SOURCE_AMBIGUOUS = 3, /* several different files fit equally well */
    SOURCE_UNTRUSTED = 4, /* it exists, outside the user's directories */
};

struct source_answer {
    enum source_state state;
    char *path; /* where it was found; for a tie, the candidates, a line each */
    bool is_mapped;
    struct buffer text;
};

void source_find(const struct source_finder *finder, const struct source_query *query,
                 struct source_answer *answer);
void source_answer_cleanup(struct source_answer *answer);
