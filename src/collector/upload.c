#include "collector/upload.h"

#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *write_error(const char *path)
{
    return error_new("cannot upload to %s: %s; choose another place with --target-install-dir",
                     path, strerror(errno));
}

/* The collector's own directory is known to take files and to let them run. */
static struct error *make_directory(struct upload *upload)
{
    SCOPED(heap) char *self = realpath("/proc/self/exe", NULL);
    SCOPED(heap) char *parent = self ? path_directory(self) : xstrdup("/tmp");
    SCOPED(heap) char *directory = path_join(parent, "sonde-upload-XXXXXX");
    if (!mkdtemp(directory))
        return write_error(parent);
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

void upload_close(struct upload *upload, bool keeps_files)
{
    error_free(upload_finish(upload));
    if (upload->directory && !keeps_files)
        tree_remove(upload->directory);
    free(upload->directory);
}
