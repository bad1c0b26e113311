#include "finalize/sources.h"

#include "capture/compress.h"
#include "os/file.h"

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

void keep_source_answer(struct profile *profile, struct profile_file *file,
                        const struct source_answer *answer)
{
    SCOPED(buffer) struct buffer packed = {0};
    if (answer->text.size)
        compress_append(&packed, buffer_bytes(&answer->text));
    file->state = answer->state;
    file->found_path = profile_text(profile, answer->path);
    file->packed_text = profile_blob(profile, buffer_bytes(&packed));
}

static void keep_source(struct module_set *modules, const struct source_finder *finder,
                        struct profile_file *file, const struct profile_file *old,
                        bool asks_servers)
{
    struct profile *profile = modules->builder->profile;
    const struct module_work *module = modules->by_row.items[file->module];
    SCOPED(source_answer) struct source_answer answer = {0};
    struct source_finder own = *finder;
    own.servers = asks_servers ? finder->servers : NULL;
    if (!old || !is_certain(old) || finder->maps.count)
        source_find(&own,
                    &(struct source_query){
                        file->path, file->checksum.size == MD5_SIZE ? file->checksum.data : NULL,
                        file->is_foreign, &module->info.identity, build_time_ns(module)},
                    &answer);
    /* The same path again says nothing new, and its text may have changed since. */
    bool is_better = answer.state == SOURCE_FOUND &&
                     !(old && text_equal(answer.path, old->found_path) && !file->checksum.size) &&
                     (answer.is_mapped || !old || !is_certain(old));
    if (old && old->packed_text.size && !is_better) {
        file->state = old->state;
        file->found_path = profile_text(profile, old->found_path);
        file->packed_text = profile_blob(profile, old->packed_text);
        return;
    }
    keep_source_answer(profile, file, &answer);
}

void keep_sources(struct module_set *modules, const struct earlier *earlier,
                  const struct source_finder *finder)
{
    struct profile *profile = modules->builder->profile;
    SCOPED(heap) bool *is_sampled = xcalloc(profile->files.count, sizeof *is_sampled);
    FOR_EACH (frame, &profile->frames)
        is_sampled[frame->file] = true;
    for (size_t row = 1; row < profile->files.count; row++) {
        struct profile_file *file = &profile->files.items[row];
        uint32_t earlier_row = earlier_module(earlier, &profile->modules.items[file->module]);
        keep_source(modules, finder, file, earlier_file(earlier, earlier_row, file->path),
                    is_sampled[row]);
    }
}

void forget_source_texts(struct profile *profile)
{
    FOR_EACH (file, &profile->files)
        file->packed_text = (struct bytes){0};
}
