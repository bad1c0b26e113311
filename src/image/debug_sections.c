#include "image/debug_sections.h"

#include "base/hash.h"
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

/* A copy is the section, then a stamp of the file and the section that it came from. */
static bool use_copy(struct image *image, Elf_Scn *scn, const char *path, uint64_t size,
                     uint64_t stamp)
{
    SCOPED(file_view) struct file_view copy = {0};
    if (!succeeded(file_view_open(path, &copy)))
        return false;
    struct reader reader = reader_of(copy.bytes);
    struct bytes section = reader_bytes(&reader, size);
    if (reader_u64(&reader) != stamp || reader.failed || reader.left)
        return false;
    image_replace_section(scn, section);
    vector_push(&image->views, copy);
    copy = (struct file_view){0};
    return true;
}

static struct error *keep_copy(const char *path, struct bytes section, uint64_t stamp)
{
    SCOPED(heap) char *directory = path_directory(path);
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open(&draft, directory));
    TRY(draft_write(&draft, section));
    TRY(draft_write(&draft, (struct bytes){(const uint8_t *)&stamp, sizeof stamp}));
    return draft_commit(&draft, path);
}

static void expand(struct image *image, Elf_Scn *scn, const char *name)
{
    GElf_Chdr compression;
    bool is_worth_keeping = gelf_getchdr(scn, &compression) &&
                            compression.ch_size >= CACHED_SIZE_MIN &&
                            compression.ch_size <= CACHED_SIZE_MAX;
    SCOPED(heap) char *path = is_worth_keeping ? copy_path(image, name) : NULL;
    uint64_t stamp = hash_pair(hash_pair(image->stamp, elf_ndxscn(scn)),
                               hash_bytes(identity_bytes(&image->build_id)));
    if (path && use_copy(image, scn, path, compression.ch_size, stamp))
        return;
    struct bytes section = image_section_data(image, scn).bytes;
    if (path && section.size) /* without a copy, the next run is only slower */
        error_free(keep_copy(path, section, stamp));
}

void debug_sections_prepare(struct image *image)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        if (!(header.sh_flags & SHF_COMPRESSED))
            continue;
        if (is_never_read(name)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(scn, &header);
        } else {
            expand(image, scn, name);
        }
    }
}
