#include "collector/catalog.h"

#include "base/io.h"
#include "collector/elf_probe.h"
#include "collector/zip_probe.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HELD_LIMIT = 512, HASH_STEP_SIZE = 64 << 10 };

struct entry {
    uint32_t module, pid;
    uint64_t inode; /* as the mapping named it; 0 if it gave a build id */
    int fd;
    uint8_t *image; /* for a module that has no file */
    uint64_t size;
    /* Within an archive: the module's bytes, or a mapping that no usable member explains. */
    struct {
        uint64_t start, size;
        size_t path_length; /* of the archive's own; 0 for any other file */
    } part;
    bool was_opened, needs_hash;
    struct timespec modified;
};

struct catalog {
    struct encoder *encoder;
    VECTOR(struct entry) entries;
    struct hash_index by_key;
    u32_vector unhashed;
    size_t held, held_limit, next_to_close;
    struct {
        bool is_active;
        size_t entry;
        uint64_t offset;
        struct sha256 sha;
    } hashing;
};

size_t catalog_descriptor_share(uint64_t limit)
{
    return (size_t)MIN(limit / 4 + 1, HELD_LIMIT);
}

struct catalog *catalog_new(struct encoder *encoder)
{
    struct catalog *catalog = xcalloc(1, sizeof *catalog);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    catalog->encoder = encoder;
    catalog->held_limit = catalog_descriptor_share(limit.rlim_cur);
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    FOR_EACH (entry, &catalog->entries) {
        fd_cleanup(&entry->fd);
        free(entry->image);
    }
    vector_free(&catalog->unhashed);
    vector_free(&catalog->entries);
    hash_index_cleanup(&catalog->by_key);
    free(catalog);
}

/* A path that the profiled program controls may name a device or a pipe: never open those. */
static int open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    SCOPED(fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) ? fd_take(&fd) : -1;
}

static bool is_unchanged(const struct entry *entry, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (uint64_t)status.st_size == entry->size &&
           status.st_mtim.tv_sec == entry->modified.tv_sec &&
           status.st_mtim.tv_nsec == entry->modified.tv_nsec;
}

static void add_paths_as_seen_by(uint32_t pid, const char *path, string_list *paths)
{
    string_list_take(paths, xasprintf("/proc/%u/root%s", pid, path));
    string_list_add(paths, path);
}

static bool was_written_since(const struct stat *status, uint64_t mapped_ns)
{
    uint64_t now = wall_clock_ns();
    uint64_t written =
        (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec;
    /* A time in the future only means that the board's clock was never set. */
    return mapped_ns && written <= now && now - written < monotonic_ns() - mapped_ns;
}

static bool is_mapped_file(const struct mapped_file *file, const struct stat *status)
{
    /* Devices are not compared: overlayfs and btrfs report another one to stat. */
    return (!file->inode || status->st_ino == file->inode) &&
           !was_written_since(status, file->time_ns);
}

/* The module is then the member alone, and is called ARCHIVE!/MEMBER. */
static bool probe_member(int fd, const struct stat *status, const struct mapped_file *file,
                         struct entry *entry, struct module_info *module,
                         struct module_info *probed)
{
    if (file->build_id.kind || !is_mapped_file(file, status) || !zip_is_archive(fd))
        return false;
    struct zip_member member = {0};
    bool is_library = zip_find_member(fd, (uint64_t)status->st_size, file->file_offset, &member) &&
                      elf_probe(fd, member.start, probed);
    SCOPED(heap) char *name = member.name;
    entry->part.path_length = strlen(module->path);
    entry->part.start = is_library ? member.start : file->file_offset;
    entry->part.size = is_library ? member.size : file->end - file->start;
    if (is_library) {
        SCOPED(heap) char *archive = module->path;
        module->path = xasprintf("%s!/%s", archive, name);
    }
    return is_library;
}

static bool try_file(const char *path, const struct mapped_file *file, struct entry *entry,
                     struct module_info *module)
{
    struct stat status;
    SCOPED(fd) int fd = open_regular(path, &status);
    SCOPED(module_info) struct module_info probed = {0};
    if (fd < 0)
        return false;
    if (!elf_probe(fd, 0, &probed)) {
        if (!probe_member(fd, &status, file, entry, module, &probed))
            return false;
    } else if (file->build_id.kind ? !identity_equal(&probed.identity, &file->build_id)
                                   : !is_mapped_file(file, &status)) {
        return false;
    }
    module->arch = probed.arch;
    module->identity = probed.identity;
    module->segments = probed.segments;
    probed.segments = (segment_list){0};
    entry->fd = fd_take(&fd);
    entry->size = (uint64_t)status.st_size;
    entry->modified = status.st_mtim;
    entry->was_opened = true;
    entry->needs_hash = !module->identity.kind;
    return true;
}

static void identify_file(const struct mapped_file *file, struct entry *entry,
                          struct module_info *module)
{
    SCOPED(string_list) string_list paths = {0};
    string_list_take(&paths, xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, file->pid,
                                       file->start, file->end));
    add_paths_as_seen_by(file->pid, module->path, &paths);
    if (file->inode || file->build_id.kind) /* kernels before 3.16 give neither */
        string_list_take(&paths, xasprintf("/proc/%u/exe", file->pid));
    SCOPED(vector) u32_vector own_fds = {0};
    /* Our ITT library has no path, but we hold it open. */
    if (text_starts_with(module->path, "/memfd:sonde-itt"))
        procfs_list_ids("/proc/self/fd", &own_fds);
    FOR_EACH (fd, &own_fds)
        string_list_take(&paths, xasprintf("/proc/self/fd/%u", *fd));
    module->identity = file->build_id;
    FOR_EACH (path, &paths)
        if (try_file(*path, file, entry, module))
            return;
}

static bool is_above_4_gb(uint64_t address)
{
    return address > UINT32_MAX;
}

/* Processes of one word size share a vDSO, and our own cannot exit under us. */
static void identify_vdso(const struct mapped_file *file, struct entry *entry,
                          struct module_info *module)
{
    uint64_t own = getauxval(AT_SYSINFO_EHDR);
    bool is_like_ours = own && is_above_4_gb(own) == is_above_4_gb(file->start);
    SCOPED(heap)
    char *path = xasprintf("/proc/%u/mem", is_like_ours ? (uint32_t)getpid() : file->pid);
    SCOPED(fd) int memory = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t start = is_like_ours ? own : file->start;
    SCOPED(buffer) struct buffer image = {0};
    if (memory < 0 || lseek(memory, (off_t)start, SEEK_SET) == -1 ||
        fd_read_some(memory, &image, (size_t)(file->end - file->start)) <= 0 ||
        !elf_probe(memory, start, module))
        return;
    if (!module->identity.kind) {
        struct sha256 sha = sha256_start();
        sha256_add(&sha, buffer_bytes(&image));
        module->identity = identity_of_digest(IDENTITY_CONTENT, &sha);
    }
    entry->image = xmemcopy(image.data, image.size);
    entry->size = image.size;
    entry->was_opened = true;
}

static void release_one(struct catalog *catalog)
{
    for (size_t tries = 0; tries < catalog->entries.count; tries++) {
        struct entry *entry =
            &catalog->entries.items[catalog->next_to_close++ % catalog->entries.count];
        if (entry->fd >= 0) {
            fd_cleanup(&entry->fd);
            catalog->held--;
            return;
        }
    }
}

static char *file_path_of(const struct catalog *catalog, const struct entry *entry)
{
    const char *path = encoder_module(catalog->encoder, entry->module)->path;
    return xstrndup(path, entry->part.path_length ? entry->part.path_length : strlen(path));
}

static int reopen(const struct catalog *catalog, const struct entry *entry)
{
    if (entry->fd >= 0)
        return is_unchanged(entry, entry->fd) ? fcntl(entry->fd, F_DUPFD_CLOEXEC, 0) : -1;
    SCOPED(string_list) string_list paths = {0};
    SCOPED(heap) char *own_path = file_path_of(catalog, entry);
    add_paths_as_seen_by(entry->pid, own_path, &paths);
    FOR_EACH (path, &paths) {
        struct stat status;
        SCOPED(fd) int fd = open_regular(*path, &status);
        if (fd >= 0 && is_unchanged(entry, fd))
            return fd_take(&fd);
    }
    return -1;
}

static bool identities_agree(const struct identity *a, const struct identity *b)
{
    return (!a->kind && !b->kind) || identity_equal(a, b);
}

/* A file that is written in place keeps its inode, so an inode alone proves nothing. */
static bool still_describes(const struct catalog *catalog, const struct entry *entry,
                            const struct mapped_file *file)
{
    const struct module_info *module = encoder_module(catalog->encoder, entry->module);
    if (module->kind == MODULE_ANONYMOUS)
        return true;
    if (!entry->was_opened) /* another process may have a better view of it */
        return entry->pid == file->pid && identities_agree(&module->identity, &file->build_id);
    if (module->kind == MODULE_MEMORY)
        return true;
    if (file->build_id.kind)
        return identity_equal(&file->build_id, &module->identity);
    SCOPED(fd) int fd = reopen(catalog, entry);
    return fd >= 0;
}

static struct module_info describe(const struct mapped_file *file)
{
    static const char deleted[] = " (deleted)";
    const char *path = file->path;
    if (text_equal(path, "[vdso]"))
        return (struct module_info){.kind = MODULE_MEMORY, .path = xstrdup(path)};
    if (*path != '/' || text_starts_with(path, "//"))
        return (struct module_info){.kind = MODULE_ANONYMOUS,
                                    .path = xstrdup(*path == '[' ? path : "[anonymous]")};
    size_t length = strlen(path) - (text_ends_with(path, deleted) ? strlen(deleted) : 0);
    return (struct module_info){.kind = MODULE_FILE, .path = xstrndup(path, length)};
}

uint32_t catalog_module(struct catalog *catalog, const struct mapped_file *file)
{
    SCOPED(module_info) struct module_info module = describe(file);
    uint64_t inode = module.kind == MODULE_MEMORY ? is_above_4_gb(file->start) : file->inode;
    uint64_t key = hash_pair(hash_bytes(bytes_of_text(module.path)), inode);
    const struct entry *unopened = NULL;
    FOR_EACH_MATCH (match, &catalog->by_key, key) {
        struct entry *entry = &catalog->entries.items[match.id];
        const struct module_info *known = encoder_module(catalog->encoder, entry->module);
        SCOPED(heap) char *known_path = file_path_of(catalog, entry);
        if (entry->inode != inode || !text_equal(known_path, module.path) ||
            (entry->part.size && file->file_offset - entry->part.start >= entry->part.size))
            continue;
        if (still_describes(catalog, entry, file)) {
            entry->pid = file->pid;
            return entry->module;
        }
        if (!entry->was_opened && identities_agree(&known->identity, &file->build_id))
            unopened = entry;
    }
    struct entry entry = {.pid = file->pid, .inode = inode, .fd = -1};
    if (module.kind == MODULE_FILE)
        identify_file(file, &entry, &module);
    else if (module.kind == MODULE_MEMORY)
        identify_vdso(file, &entry, &module);
    /* Or each of a thousand processes that map a file out of our reach would add a module. */
    if (!entry.was_opened && unopened)
        return unopened->module;
    if (entry.fd >= 0 && ++catalog->held > catalog->held_limit)
        release_one(catalog);
    entry.module = encoder_add_module(catalog->encoder, &module);
    hash_index_add(&catalog->by_key, key, catalog->entries.count);
    vector_push(&catalog->entries, entry);
    if (entry.needs_hash)
        vector_push(&catalog->unhashed, (uint32_t)catalog->entries.count - 1);
    return entry.module;
}

/* Only files that samples have reached are worth hashing. */
static bool start_hashing(struct catalog *catalog)
{
    FOR_EACH (index, &catalog->unhashed) {
        if (encoder_module_is_used(catalog->encoder, catalog->entries.items[*index].module)) {
            catalog->hashing.is_active = true;
            catalog->hashing.entry = *index;
            catalog->hashing.offset = 0;
            catalog->hashing.sha = sha256_start();
            *index = catalog->unhashed.items[--catalog->unhashed.count];
            return true;
        }
    }
    return false;
}

bool catalog_work(struct catalog *catalog)
{
    if (!catalog->hashing.is_active && !start_hashing(catalog))
        return false;
    const struct entry *entry = &catalog->entries.items[catalog->hashing.entry];
    SCOPED(fd) int fd = reopen(catalog, entry);
    SCOPED(heap) uint8_t *piece = xmalloc(HASH_STEP_SIZE);
    uint64_t left = entry->part.size ? entry->part.size - catalog->hashing.offset : UINT64_MAX;
    ssize_t size = pread(fd, piece, (size_t)MIN(left, HASH_STEP_SIZE),
                         (off_t)(entry->part.start + catalog->hashing.offset));
    catalog->hashing.is_active = size > 0;
    if (size > 0) {
        sha256_add(&catalog->hashing.sha, (struct bytes){piece, (size_t)size});
        catalog->hashing.offset += (uint64_t)size;
    } else if (size == 0) {
        struct identity identity = identity_of_digest(IDENTITY_CONTENT, &catalog->hashing.sha);
        encoder_identify_module(catalog->encoder, entry->module, &identity);
    }
    return true;
}

static const struct entry *entry_of(const struct catalog *catalog, uint32_t module)
{
    size_t count = vector_count_up_to(&catalog->entries, module, module);
    const struct entry *entry = count ? &catalog->entries.items[count - 1] : NULL;
    return entry && entry->module == module ? entry : NULL;
}

uint64_t catalog_module_start(const struct catalog *catalog, uint32_t module)
{
    const struct entry *entry = entry_of(catalog, module);
    return entry && entry->was_opened ? entry->part.start : 0;
}

struct error *catalog_open(struct catalog *catalog, uint32_t module, struct file_source *out)
{
    const struct entry *entry = entry_of(catalog, module);
    if (!entry || !entry->was_opened)
        return error_new("the collector could not open it");
    *out = (struct file_source){.fd = -1, .memory = entry->image, .size = entry->size};
    if (entry->part.size)
        *out = (struct file_source){.size = entry->part.size, .start = entry->part.start};
    if (!entry->image && (out->fd = reopen(catalog, entry)) < 0)
        return error_new("it changed during the run");
    return NULL;
}

bool catalog_open_beside(struct catalog *catalog, uint32_t module, const char *path,
                         const struct identity *build_id, struct file_source *out)
{
    const struct entry *entry = entry_of(catalog, module);
    SCOPED(string_list) string_list paths = {0};
    add_paths_as_seen_by(entry ? entry->pid : (uint32_t)getpid(), path, &paths);
    FOR_EACH (candidate, &paths) {
        struct stat status;
        SCOPED(fd) int fd = open_regular(*candidate, &status);
        SCOPED(module_info) struct module_info probed = {0};
        /* A file without program headers shows no build id here; the host checks again. */
        if (fd >= 0 && elf_probe(fd, 0, &probed) &&
            (!probed.identity.kind || !build_id->kind ||
             identity_equal(&probed.identity, build_id))) {
            *out = (struct file_source){.fd = fd_take(&fd), .size = (uint64_t)status.st_size};
            return true;
        }
    }
    return false;
}
