#include "result/files.h"

#include "result/result.h"

enum { TABLES_NAME_LIMIT = 200 };

static bool is_result_file(const char *name)
{
    if (!text_starts_with(name, MODULES_NAME "/"))
        return text_equal(name, MANIFEST_NAME) || text_equal(name, CAPTURE_NAME) ||
               text_equal(name, PROFILE_NAME);
    const char *identity = name + strlen(MODULES_NAME "/");
    size_t length = strspn(identity, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length && length < TABLES_NAME_LIMIT && !identity[length];
}

struct listing {
    const char *prefix;
    const char *directory;
    string_list *names;
};

static void note_entry(void *context, const char *name, enum entry_kind kind)
{
    const struct listing *listing = context;
    SCOPED(heap) char *relative = xasprintf("%s%s", listing->prefix, name);
    if (kind == ENTRY_FILE && is_result_file(relative))
        string_list_add(listing->names, relative);
    if (kind == ENTRY_DIRECTORY && text_equal(relative, MODULES_NAME)) {
        SCOPED(heap) char *modules = path_join(listing->directory, MODULES_NAME);
        directory_each(modules, note_entry,
                       &(struct listing){MODULES_NAME "/", modules, listing->names});
    }
}

void result_file_names(const char *directory, string_list *names)
{
    directory_each(directory, note_entry, &(struct listing){"", directory, names});
    vector_sort(names, text_compare);
}

struct error *result_file_open(struct result_file *file, const char *directory, const char *name)
{
    if (!is_result_file(name))
        return NULL;
    file->path = path_join(directory, name);
    SCOPED(heap) char *parent = path_directory(file->path);
    TRY(directory_make_all(parent));
    return draft_open(&file->draft, parent);
}

struct error *result_file_write(struct result_file *file, struct bytes bytes)
{
    return file->path ? draft_write(&file->draft, bytes) : NULL;
}

struct error *result_file_commit(struct result_file *file)
{
    SCOPED(heap) char *path = TAKE(file->path);
    return path ? draft_commit(&file->draft, path) : NULL;
}

void result_file_cleanup(struct result_file *file)
{
    draft_cleanup(&file->draft);
    free(TAKE(file->path));
}

struct error *result_file_copy(const char *from, const char *directory, const char *name)
{
    SCOPED(file_view) struct file_view original = {0};
    SCOPED(result_file) struct result_file copy = {0};
    TRY(file_view_open(from, &original));
    TRY(result_file_open(&copy, directory, name));
    TRY(result_file_write(&copy, original.bytes));
    return result_file_commit(&copy);
}
