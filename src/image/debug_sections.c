#include "image/debug_sections.h"

#include "base/hash.h"
#include "image/packed_section.h"
#include "os/file_use.h"
#include "os/parallel.h"
#include "os/user.h"

#include <inttypes.h>

/* A shorter section inflates in under a millisecond; a longer one would crowd the cache. */
enum { CACHED_SIZE_MIN = 64 << 10, CACHED_SIZE_MAX = 256 << 20 };

static bool is_never_read(const char *name)
{
    static const char *const prefixes[] = {".debug_loc", ".debug_mac", ".debug_pub",
                                           ".debug_gnu_pub", ".debug_names"};
    FOR_EACH_IN_ARRAY (prefix, prefixes)
        if (text_starts_with(name, *prefix))
            return true;
    return false;
}

/* Named for the file's place, so that a rebuild replaces its copies instead of adding to them. */
static char *copy_path(const struct image *image, const char *section_name)
{
    SCOPED(heap) char *directory = NULL;
    SCOPED(heap) char *place = path_resolve(image->path);
    if (!place || !succeeded(user_cache_directory("sections", &directory)))
        return NULL;
    return xasprintf(
        "%s/%016" PRIx64, directory,
        hash_pair(hash_bytes(bytes_of_text(place)), hash_bytes(bytes_of_text(section_name))));
}

struct expansion {
    Elf_Scn *scn;
    struct packed_section packed;
    char *copy_path; /* NULL if it is not worth keeping */
    uint64_t stamp;  /* of the file and the section */
    /* One of these, unless it is damaged. */
    struct file_view copy;
    uint8_t *expanded;
};

static struct error *keep_copy(const char *path, struct bytes section, uint64_t stamp)
{
    SCOPED(heap) char *directory = path_directory(path);
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open(&draft, directory));
    TRY(draft_write(&draft, section));
    TRY(draft_write(&draft, (struct bytes){(const uint8_t *)&stamp, sizeof stamp}));
    return draft_commit(&draft, path);
}

/*
 * A copy is the section, then its stamp. Writing one takes nearly as long as expanding, and most
 * builds are profiled once, so the first use leaves only the stamp.
 */
static void expand(void *expansions, size_t index)
{
    struct expansion *job = (struct expansion *)expansions + index;
    size_t size = (size_t)job->packed.expanded_size;
    if (job->copy_path && succeeded(file_view_open(job->copy_path, &job->copy)))
        file_mark_used(job->copy_path);
    size_t kept_size = job->copy.bytes.size - sizeof job->stamp;
    struct reader tail = reader_at(job->copy.bytes, kept_size);
    bool is_known = reader_u64(&tail) == job->stamp && !tail.failed;
    if (is_known && kept_size == size)
        return;
    file_view_cleanup(&job->copy);
    job->expanded = packed_section_expand(&job->packed);
    if (job->copy_path && job->expanded) /* without a copy, the next run is only slower */
        error_free(keep_copy(job->copy_path, (struct bytes){job->expanded, is_known ? size : 0},
                             job->stamp));
}

static void adopt(struct image *image, const struct expansion *job)
{
    const uint8_t *data = job->expanded ? job->expanded : job->copy.bytes.data;
    if (data)
        image_replace_section(job->scn, (struct bytes){data, (size_t)job->packed.expanded_size});
    if (job->expanded)
        vector_push(&image->allocations, job->expanded);
    else if (data)
        vector_push(&image->views, job->copy);
}

void debug_sections_prepare(struct image *image)
{
    SCOPED(vector) VECTOR(struct expansion) jobs = {0};
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        struct expansion job = {.scn = scn};
        if (!(header.sh_flags & SHF_COMPRESSED))
            continue;
        if (is_never_read(name)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(scn, &header);
        } else if (packed_section_of(image->elf, scn, &job.packed)) {
            if (job.packed.expanded_size >= CACHED_SIZE_MIN &&
                job.packed.expanded_size <= CACHED_SIZE_MAX)
                job.copy_path = copy_path(image, name);
            job.stamp = hash_pair(hash_pair(image->stamp, elf_ndxscn(scn)),
                                  hash_bytes(identity_bytes(&image->build_id)));
            vector_push(&jobs, job);
        }
    }
    parallel_for(jobs.count, expand, jobs.items);
    FOR_EACH (job, &jobs) {
        adopt(image, job);
        free(job->copy_path);
    }
}
