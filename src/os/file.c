#include "os/file.h"

#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_PREFIX ".draft-"

bool file_status(const char *path, struct file_status *status)
{
    struct stat raw;
    *status = (struct file_status){0};
    if (stat(path, &raw) != 0)
        return false;
    *status = (struct file_status){
        .is_regular = S_ISREG(raw.st_mode),
        .is_directory = S_ISDIR(raw.st_mode),
        .mode = raw.st_mode & 07777,
        .size = (uint64_t)raw.st_size,
        .modified_ns = (uint64_t)raw.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)raw.st_mtim.tv_nsec,
        .device = raw.st_dev,
        .inode = raw.st_ino,
    };
    return true;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_regular(const char *path)
{
    struct file_status status;
    return file_status(path, &status) && status.is_regular;
}

bool file_is_directory(const char *path)
{
    struct file_status status;
    return file_status(path, &status) && status.is_directory;
}

bool file_is_searchable(const char *path)
{
    return access(path, X_OK) == 0;
}

bool file_is_writable(const char *path)
{
    /* Root may write anywhere, but should leave alone what was marked read-only. */
    struct file_status status;
    return access(path, W_OK) == 0 && file_status(path, &status) && status.mode & 0222;
}

uint64_t file_stamp(const char *path)
{
    struct file_status status;
    if (!file_status(path, &status))
        return 0;
    return hash_pair(hash_pair(status.device, status.inode),
                     hash_pair(status.size, status.modified_ns)) |
           1;
}

int file_open_regular(const char *path)
{
    struct file_status status;
    if (!file_status(path, &status))
        return -1;
    if (!status.is_regular) {
        errno = status.is_directory ? EISDIR : ENODEV;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

struct error *file_view_open(const char *path, struct file_view *view)
{
    *view = (struct file_view){0};
    SCOPED(fd) int fd = file_open_regular(path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_errno("cannot read %s", path);
    if (!status.st_size)
        return NULL;
    const void *memory = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (memory == MAP_FAILED)
        return error_errno("cannot read %s", path);
    view->bytes = (struct bytes){memory, (size_t)status.st_size};
    return NULL;
}

void file_view_pass(const struct file_view *view, struct bytes part)
{
    /* Whole blocks, each when its end is passed, so that small parts cost no calls. */
    enum { BLOCK_SIZE = 4 << 20 };
    size_t offset = (size_t)(part.data - view->bytes.data);
    size_t from = offset / BLOCK_SIZE * BLOCK_SIZE,
           to = (offset + part.size) / BLOCK_SIZE * BLOCK_SIZE;
    if (from < to)
        madvise((void *)(view->bytes.data + from), to - from, MADV_DONTNEED);
}

void file_view_cleanup(struct file_view *view)
{
    if (view->bytes.size)
        munmap((void *)view->bytes.data, view->bytes.size);
    *view = (struct file_view){0};
}

static struct error *write_error(const char *path)
{
    SCOPED(heap) char *directory = path_directory(path);
    return error_errno("cannot write in %s", directory);
}

struct error *draft_open(struct draft *draft, const char *directory)
{
    SCOPED(heap) char *path = path_join(directory, DRAFT_PREFIX "XXXXXX");
    draft->fd = mkostemp(path, O_CLOEXEC);
    if (draft->fd < 0)
        return write_error(path);
    /* The directories keep these private; whoever is given one must be able to read its files. */
    fchmod(draft->fd, 0644);
    draft->path = TAKE(path);
    return NULL;
}

struct error *draft_write(struct draft *draft, struct bytes bytes)
{
    return fd_write_all(draft->fd, bytes) ? NULL : write_error(draft->path);
}

struct error *draft_commit(struct draft *draft, const char *path)
{
    if (close(fd_take(&draft->fd)) != 0 || rename(draft->path, path) != 0)
        return error_errno("cannot write %s", path);
    draft_cleanup(draft);
    return NULL;
}

void draft_cleanup(struct draft *draft)
{
    if (!draft->path)
        return;
    fd_cleanup(&draft->fd);
    unlink(draft->path);
    text_replace(&draft->path, NULL);
}

void drafts_remove(const char *directory)
{
    SCOPED(string_list) string_list names = {0};
    directory_names(directory, &names);
    FOR_EACH (name, &names) {
        SCOPED(heap) char *path = path_join(directory, *name);
        if (text_starts_with(*name, DRAFT_PREFIX))
            unlink(path);
    }
}

static struct error *draft_open_beside(struct draft *draft, const char *path)
{
    SCOPED(heap) char *directory = path_directory(path);
    return draft_open(draft, directory);
}

struct error *file_replace(const char *path, struct bytes bytes)
{
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open_beside(&draft, path));
    TRY(draft_write(&draft, bytes));
    return draft_commit(&draft, path);
}

struct error *file_link_or_copy(const char *from, const char *to)
{
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0)
        return NULL;
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open_beside(&draft, to));
    if (unlink(draft.path) == 0 &&
        linkat(AT_FDCWD, from, AT_FDCWD, draft.path, AT_SYMLINK_FOLLOW) == 0)
        return draft_commit(&draft, to);
    SCOPED(file_view) struct file_view source = {0};
    TRY(file_view_open(from, &source));
    return file_replace(to, source.bytes);
}

struct error *symlink_replace(const char *target, const char *path)
{
    if (symlink(target, path) == 0)
        return NULL;
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open_beside(&draft, path));
    if (unlink(draft.path) != 0 || symlink(target, draft.path) != 0)
        return write_error(path);
    return draft_commit(&draft, path);
}

bool directory_make_new(const char *path)
{
    return mkdir(path, 0700) == 0;
}

struct error *directory_make_all(const char *path)
{
    if (file_is_directory(path))
        return NULL;
    SCOPED(heap) char *parent = path_directory(path);
    if (!text_equal(parent, path) && !file_exists(parent))
        TRY(directory_make_all(parent));
    if (!directory_make_new(path) && !(errno == EEXIST && file_is_directory(path)))
        return error_errno("cannot make the directory %s", path);
    return NULL;
}

bool path_rename_new(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS) /* network file systems lack the flag */
        return false;
    if (!file_exists(to))
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

static enum entry_kind kind_of(DIR *listing, const struct dirent *entry)
{
    unsigned type = entry->d_type;
    struct stat status;
    if (type == DT_UNKNOWN &&
        fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = IFTODT(status.st_mode);
    if (type == DT_REG)
        return ENTRY_FILE;
    if (type == DT_DIR)
        return ENTRY_DIRECTORY;
    return type == DT_LNK ? ENTRY_LINK : ENTRY_OTHER;
}

void directory_each(const char *path,
                    void (*visit)(void *context, const char *name, enum entry_kind kind),
                    void *context)
{
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            visit(context, entry->d_name, kind_of(listing, entry));
    closedir(listing);
}

static void add_name(void *names, const char *name, enum entry_kind kind)
{
    (void)kind;
    string_list_add(names, name);
}

void directory_names(const char *path, string_list *names)
{
    directory_each(path, add_name, names);
    vector_sort(names, text_compare);
}

char *path_resolve(const char *path)
{
    return realpath(path, NULL);
}

char *path_absolute(const char *path)
{
    SCOPED(heap) char *here = getcwd(NULL, 0);
    SCOPED(heap) char *joined = path_join(here ? here : "", path);
    return path_normalize(joined);
}

bool fd_lock(int fd, bool waits)
{
    int result;
    do
        result = flock(fd, LOCK_EX | (waits ? 0 : LOCK_NB));
    while (result != 0 && errno == EINTR);
    /* A file system without locks must not make results unusable. */
    return result == 0 || errno != EWOULDBLOCK;
}

int path_lock(const char *path, bool waits)
{
    SCOPED(fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && fd_lock(fd, waits) ? fd_take(&fd) : -1;
}

bool path_is_locked(const char *path)
{
    SCOPED(fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}
