#include "collector/upload.h"

#include "base/io.h"
#include "base/text.h"
#include "collector/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define REMOVAL_PATIENCE_NS (300 * NS_PER_MS)

static struct error *write_error(const char *path)
{
    return error_new("cannot upload to %s: %s; choose another place with --target-install-dir",
                     path, strerror(errno));
}

/* The collector's own directory is known to take files and to let them run. */
static struct error *make_directory(struct upload *upload)
{
    SCOPED(heap) char *self = procfs_real_path("/proc/self/exe");
    SCOPED(heap) char *parent = self ? path_directory(self) : xstrdup("/tmp");
    SCOPED(heap) char *directory = path_join(parent, "sonde-upload-XXXXXX");
    if (!mkdtemp(directory))
        return write_error(parent);
    upload->directory_fd = open(directory, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    upload->directory = TAKE(directory);
    return NULL;
}

/* The collector is static, so only the program that inherits this is affected. */
static void add_library_directory(const char *library)
{
    const char *old = getenv("LD_LIBRARY_PATH");
    SCOPED(heap) char *directory = path_directory(library);
    SCOPED(string_list) string_list known = {0};
    string_list_split(&known, old ? old : "", ":");
    if (string_list_has(&known, directory))
        return;
    SCOPED(heap)
    char *value = known.count ? xasprintf("%s:%s", directory, old) : xstrdup(directory);
    setenv("LD_LIBRARY_PATH", value, true);
}

static bool is_library(const char *name)
{
    return text_ends_with(name, ".so") || strstr(name, ".so.");
}

struct error *upload_begin(struct upload *upload, struct reader *message)
{
    SCOPED(heap) char *name = reader_string(message);
    mode_t mode = (mode_t)reader_varint(message) & 0777;
    bool is_directory = reader_varint(message);
    TRY(upload_finish(upload));
    if (!upload->directory)
        TRY(make_directory(upload));
    SCOPED(heap) char *joined = path_join(upload->directory, name), *path = path_normalize(joined);
    if (!path_is_within(path, upload->directory))
        return error_new("the host sent a file name that leaves the upload directory");
    if (is_directory)
        return mkdir(path, mode | 0700) == 0 ? NULL : write_error(path);
    if (is_library(path_base_name(path)))
        add_library_directory(path);
    upload->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (upload->fd < 0)
        return write_error(path);
    upload->path = TAKE(path);
    return NULL;
}

struct error *upload_write(struct upload *upload, struct bytes data)
{
    if (!upload->path)
        return error_new("the host sent data without a file name");
    return fd_write_all(upload->fd, data) ? NULL : write_error(upload->path);
}

struct error *upload_finish(struct upload *upload)
{
    SCOPED(heap) char *path = TAKE(upload->path);
    return path && close(upload->fd) != 0 ? write_error(path) : NULL;
}

/* The top directory goes last. Until then nobody else can enter, and so nobody can plant a link. */
static bool give_tree(const char *path, uid_t uid, gid_t gid)
{
    bool is_given = true;
    DIR *directory = opendir(path);
    for (const struct dirent *entry; directory && is_given && (entry = readdir(directory));) {
        SCOPED(heap) char *inner = path_join(path, entry->d_name);
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            is_given = give_tree(inner, uid, gid);
    }
    if (directory)
        closedir(directory);
    return is_given && lchown(path, uid, gid) == 0;
}

struct error *upload_hand_over(const char *directory, uid_t uid, gid_t gid)
{
    return !directory || give_tree(directory, uid, gid) ? NULL : write_error(directory);
}

static bool is_handed_over(const struct upload *upload)
{
    struct stat status;
    return geteuid() == 0 && (fstat(upload->directory_fd, &status) != 0 || status.st_uid != 0);
}

/* Root stays out of another user's tree. Its keeper empties it, but may not write to its parent. */
static void remove_when_empty(const char *directory)
{
    uint64_t start_ns = monotonic_ns();
    while (rmdir(directory) != 0 && errno == ENOTEMPTY &&
           monotonic_ns() - start_ns < REMOVAL_PATIENCE_NS)
        sleep_ns(5 * NS_PER_MS);
}

void upload_close(struct upload *upload, bool keeps_files)
{
    error_free(upload_finish(upload));
    if (!upload->directory)
        return;
    if (is_handed_over(upload))
        remove_when_empty(upload->directory);
    else if (!keeps_files)
        tree_remove(upload->directory);
    fd_cleanup(&upload->directory_fd);
    free(upload->directory);
}
