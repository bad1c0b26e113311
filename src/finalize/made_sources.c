#include "finalize/made_sources.h"

#include "finalize/sources.h"

void find_made_sources(struct profile *profile, const struct search_settings *search)
{
    SCOPED(search_path) struct search_path sources = {0}, binaries = {0};
    string_list_add_all(&sources.roots, &search->source_directories);
    string_list_add_all(&binaries.roots, &search->binary_directories);
    struct source_finder finder = {search->source_maps, &sources, &binaries, NULL};
    for (size_t row = 1; row < profile->files.count; row++) {
        struct profile_file *file = &profile->files.items[row];
        SCOPED(source_answer) struct source_answer answer = {0};
        source_find(&finder,
                    &(struct source_query){file->path, .is_foreign = true, &(struct identity){0}},
                    &answer);
        if (!file->packed_text.size || answer.state == SOURCE_FOUND)
            keep_source_answer(profile, file, &answer);
    }
}
