#include "fuzz.h"

#include "os/file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_always_thorough;

target_list targets_all(void)
{
    static const struct fuzz_target *const tables[] = {
        import_targets,    front_targets,   link_targets,   stream_targets,
        symbol_targets,    profile_targets, unwind_targets, server_targets,
        collector_targets, shell_targets,   elf_targets};
    target_list all = {0};
    FOR_EACH_IN_ARRAY (table, tables)
        for (const struct fuzz_target *target = *table; target->name; target++)
            vector_push(&all, target);
    return all;
}

const struct fuzz_target *target_named(const char *name)
{
    SCOPED(vector) target_list all = targets_all();
    FOR_EACH (target, &all)
        if (text_equal((*target)->name, name))
            return *target;
    dprintf(STDERR_FILENO, "there is no fuzz target '%s'; choose from:", name);
    FOR_EACH (target, &all)
        dprintf(STDERR_FILENO, " %s", (*target)->name);
    dprintf(STDERR_FILENO, "\n");
    exit(2);
}

void target_kept_inputs(const struct fuzz_target *target, const char *folder, input_list *inputs)
{
    SCOPED(heap) char *directory = path_join(TESTS_DIRECTORY "/fuzz", folder);
    SCOPED(heap) char *prefix = xasprintf("%s.", target->name);
    SCOPED(string_list) string_list names = {0};
    directory_names(directory, &names);
    FOR_EACH (name, &names) {
        SCOPED(heap) char *path = path_join(directory, *name);
        if (text_starts_with(*name, prefix))
            require_success(file_read(path, input_add(inputs, (struct bytes){0})));
    }
}

void target_seeds(const struct fuzz_target *target, input_list *seeds)
{
    target_kept_inputs(target, "seeds", seeds);
    if (target->make_seeds)
        target->make_seeds(seeds);
    require(seeds->count, "a target has seeds");
}

bool target_run(const struct fuzz_target *target, struct bytes input)
{
    confine(true);
    bool is_accepted = target->run(input);
    confine(false);
    return is_accepted;
}

/* A short vector gets no spare room, so that ASan sees a read past its end or from its old place.
 */
STAND_IN(void *, vector_grow, (void *items, size_t *capacity, size_t needed, size_t item_size))
{
    if (needed > 16)
        return __real_vector_grow(items, capacity, needed, item_size);
    return xreallocarray(items, *capacity = needed, item_size);
}

struct buffer *input_add(input_list *inputs, struct bytes bytes)
{
    vector_push(inputs, (struct buffer){0});
    buffer_append(vector_last(inputs), bytes);
    return vector_last(inputs);
}

void input_list_cleanup(input_list *inputs)
{
    FOR_EACH (input, inputs)
        buffer_cleanup(input);
    vector_free(inputs);
}

void require(bool condition, const char *what)
{
    if (condition)
        return;
    dprintf(STDERR_FILENO, "this does not hold: %s\n", what);
    abort();
}

void require_success(struct error *error)
{
    if (error)
        require(false, error->message);
}

bool is_one_in(struct bytes input, unsigned count)
{
    return is_always_thorough || hash_bytes(input) % count == 0;
}

void be_thorough(bool is_thorough)
{
    is_always_thorough = is_thorough;
}

void write_file(const char *path, struct bytes bytes)
{
    SCOPED(heap) char *directory = path_directory(path);
    require_success(directory_make_all(directory));
    require_success(file_replace(path, bytes));
}

void copy_file(const char *from, const char *name, const char *to)
{
    SCOPED(buffer) struct buffer contents = {0};
    SCOPED(heap) char *original = path_join(from, name), *copy = path_join(to, name);
    require_success(file_read(original, &contents));
    write_file(copy, buffer_bytes(&contents));
}

int descriptor_of(struct bytes bytes)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    require(fd >= 0 && fd_write_all(fd, bytes) && lseek(fd, 0, SEEK_SET) == 0, "a file is made");
    return fd;
}

void read_fixture(const char *name, struct buffer *out)
{
    SCOPED(heap) char *path = path_join(FIXTURE_DIRECTORY, name);
    require_success(file_read(path, out));
}
