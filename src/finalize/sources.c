#include "finalize/sources.h"

#include "capture/compress.h"
#include "os/file.h"
#include "os/parallel.h"

/* At the latest: a copy, as in the cache, is as new as the day that it was made. */
static uint64_t build_time_ns(const struct module_work *module)
{
    const struct image *image = images_find(&module->binary.images, HAS_DWARF);
    struct file_status status;
    return image && file_status(image->path, &status) ? status.modified_ns : 0;
}

/* Text that was taken from where it was compiled, or that has the checksum, cannot be bettered. */
static bool is_certain(const struct profile_file *file)
{
    return file->packed_text.size && file->state == SOURCE_FOUND &&
           (file->checksum.size || text_equal(file->path, file->found_path));
}

static void pack_text(const struct source_answer *answer, struct buffer *packed)
{
    if (answer->text.size)
        compress_append(packed, buffer_bytes(&answer->text));
}

static void keep(struct profile *profile, struct profile_file *file, uint32_t state,
                 const char *path, struct bytes packed)
{
    file->state = state;
    file->found_path = profile_text(profile, path);
    file->packed_text = profile_blob(profile, packed);
}

void keep_source_answer(struct profile *profile, struct profile_file *file,
                        const struct source_answer *answer)
{
    SCOPED(buffer) struct buffer packed = {0};
    pack_text(answer, &packed);
    keep(profile, file, answer->state, answer->path, buffer_bytes(&packed));
}

struct source_search {
    const struct source_finder *finder;
    const struct module_work *module;
    struct profile_file *file;
    const struct profile_file *old; /* afterwards NULL unless it is to be kept */
    bool is_sampled;
    struct source_answer answer; /* without its text */
    struct buffer packed;
};

static void search_source(void *searches, size_t index)
{
    struct source_search *search = (struct source_search *)searches + index;
    const struct profile_file *file = search->file, *old = search->old;
    struct source_answer *answer = &search->answer;
    struct source_finder own = *search->finder;
    own.servers = search->is_sampled ? own.servers : NULL;
    if (!old || !is_certain(old) || own.maps.count)
        source_find(&own,
                    &(struct source_query){
                        file->path, file->checksum.size == MD5_SIZE ? file->checksum.data : NULL,
                        file->is_foreign, &search->module->info.identity,
                        build_time_ns(search->module)},
                    answer);
    /* The same path again says nothing new, and its text may have changed since. */
    bool is_better = answer->state == SOURCE_FOUND &&
                     !(old && text_equal(answer->path, old->found_path) && !file->checksum.size) &&
                     (answer->is_mapped || !old || !is_certain(old));
    if (!old || !old->packed_text.size || is_better) {
        search->old = NULL;
        pack_text(answer, &search->packed);
    }
    buffer_cleanup(&answer->text);
}

void keep_sources(struct module_set *modules, const struct earlier *earlier,
                  const struct source_finder *finder)
{
    struct profile *profile = modules->builder->profile;
    SCOPED(heap) bool *is_sampled = xcalloc(profile->files.count, sizeof *is_sampled);
    FOR_EACH (frame, &profile->frames)
        is_sampled[frame->file] = true;
    SCOPED(vector) VECTOR(struct source_search) searches = {0};
    for (size_t row = 1; row < profile->files.count; row++) {
        struct profile_file *file = &profile->files.items[row];
        uint32_t earlier_row = earlier_module(earlier, &profile->modules.items[file->module]);
        vector_push(&searches,
                    (struct source_search){finder, modules->by_row.items[file->module], file,
                                           earlier_file(earlier, earlier_row, file->path),
                                           .is_sampled = is_sampled[row]});
    }
    parallel_for(searches.count, search_source, searches.items);
    FOR_EACH (search, &searches) {
        const struct profile_file *old = search->old;
        if (old)
            keep(profile, search->file, old->state, old->found_path, old->packed_text);
        else
            keep(profile, search->file, search->answer.state, search->answer.path,
                 buffer_bytes(&search->packed));
        source_answer_cleanup(&search->answer);
        buffer_cleanup(&search->packed);
    }
}

void forget_source_texts(struct profile *profile)
{
    FOR_EACH (file, &profile->files)
        file->packed_text = (struct bytes){0};
}
