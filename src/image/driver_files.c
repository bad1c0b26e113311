#include "image/driver_files.h"

#include "capture/unpack.h"

enum { SEPARATOR_LIMIT = 8 };

static const struct packing {
    const char *suffix;
    bool (*unpack)(struct bytes packed, struct buffer *out);
} packings[] = {{".xz", unpack_xz}, {".zst", unpack_zstd}, {".gz", unpack_gzip}};

static const struct packing *packing_of(const char *path)
{
    const char *suffix = strrchr(path, '.');
    FOR_EACH_IN_ARRAY (packing, packings)
        if (suffix && suffix - path >= 3 && text_starts_with(suffix - 3, ".ko") &&
            text_equal(suffix, packing->suffix))
            return packing;
    return NULL;
}

bool driver_file_is_packed(const char *path)
{
    return packing_of(path);
}

struct error *driver_file_unpack(const char *path, struct image **out)
{
    SCOPED(file_view) struct file_view file = {0};
    SCOPED(buffer) struct buffer unpacked = {0};
    TRY(file_view_open(path, &file));
    if (!packing_of(path)->unpack(file.bytes, &unpacked))
        return error_new("damaged: it cannot be decompressed");
    TRY(image_from_memory(path, &unpacked, out));
    (*out)->stamp = file_stamp(path);
    return NULL;
}

void driver_file_names(const char *loaded_name, string_list *names)
{
    SCOPED(string_list) string_list spellings = {0};
    string_list_add(&spellings, loaded_name);
    for (const char *at = loaded_name;
         (at = strchr(at, '_')) && spellings.count < 1U << SEPARATOR_LIMIT; at++) {
        for (size_t index = 0, count = spellings.count; index < count; index++) {
            char *spelling = xstrdup(spellings.items[index]);
            spelling[at - loaded_name] = '-';
            string_list_take(&spellings, spelling);
        }
    }
    string_list_add_all(names, &spellings);
    FOR_EACH (spelling, &spellings)
        FOR_EACH_IN_ARRAY (packing, packings)
            string_list_take(names, xasprintf("%s%s", *spelling, packing->suffix));
}
