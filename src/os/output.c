#include "os/output.h"

#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd"

/* Whoever opened the descriptor would be left with the old file. */
static bool names_descriptor(const char *path)
{
    return text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/");
}

/* The name that a draft will take, with links followed. NULL if there can be no draft. */
static char *name_to_replace(const char *path)
{
    struct stat status;
    if (names_descriptor(path))
        return NULL;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? xstrdup(path) : NULL;
    return file_is_regular(path) && access(path, W_OK) == 0 ? path_resolve(path) : NULL;
}

static int open_draft(struct output *output)
{
    SCOPED(heap) char *directory = path_directory(output->path);
    output->draft_path = xasprintf("%s/.sonde-output-%d", directory, getpid());
    int fd = file_is_directory(OWN_DESCRIPTORS)
                 ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                 : -1;
    output->is_nameless = fd >= 0;
    if (fd < 0) /* network file systems have no nameless files */
        fd = open(output->draft_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    struct file_status old;
    if (fd < 0)
        text_replace(&output->draft_path, NULL);
    else if (file_status(output->path, &old))
        fchmod(fd, old.mode & 0777);
    return fd;
}

struct error *output_open(struct output *output, const char *path)
{
    *output = (struct output){.path = name_to_replace(path)};
    bool is_in_place = !output->path;
    if (is_in_place) {
        output->path = xstrdup(path);
    } else {
        int fd = open_draft(output);
        is_in_place = fd < 0 && (errno == EACCES || errno == EROFS);
        output->file = fd < 0 ? NULL : fdopen(fd, "w");
    }
    if (is_in_place)
        output->file = fopen(path, "we");
    return output->file ? NULL : error_errno("cannot write %s", path);
}

struct error *output_commit(struct output *output)
{
    SCOPED(heap) char *nameless = xasprintf(OWN_DESCRIPTORS "/%d", fileno(output->file));
    if (fflush(output->file) != 0 || ferror(output->file) ||
        (output->is_nameless &&
         linkat(AT_FDCWD, nameless, AT_FDCWD, output->draft_path, AT_SYMLINK_FOLLOW) != 0))
        return error_errno("cannot write %s", output->path);
    output->is_nameless = false;
    if (fclose(TAKE(output->file)) != 0 ||
        (output->draft_path && rename(output->draft_path, output->path) != 0))
        return error_errno("cannot write %s", output->path);
    text_replace(&output->draft_path, NULL);
    return NULL;
}

void output_cleanup(struct output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->draft_path && !output->is_nameless)
        unlink(output->draft_path);
    free(output->draft_path);
    free(output->path);
    *output = (struct output){0};
}
