#include "collector/annotation_files.h"

#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's numbers, which an older C library lacks. */
enum { MEMFD_CLOEXEC_AND_SEALING = 3, ADD_SEALS = 1033, SEALS_OF_SIZE = 7, SEAL_OF_CONTENT = 8 };
enum { HIGHEST_DECADE = 99, LINK_LIMIT = 64, DIRECTORY_LENGTH_MAX = 100 };

extern const uint8_t itt_library[], itt_library_end[];

/* Before Linux 3.17 there is no memfd, and so no seals. */
static int make_file(const char *name, bool needs_seals)
{
    int fd = -1;
#ifdef SYS_memfd_create
    fd = (int)syscall(SYS_memfd_create, name, MEMFD_CLOEXEC_AND_SEALING);
#endif
    static const char *const directories[] = {"/tmp", "/dev/shm"};
    FOR_EACH_IN_ARRAY (directory, directories) {
        if (fd >= 0 || needs_seals)
            break;
        SCOPED(heap) char *path = xasprintf("%s/%s-%d", *directory, name, (int)getpid());
        fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
        if (fd >= 0)
            unlink(path);
    }
    return fd;
}

void annotation_files_make(struct annotation_files *files, bool is_for_other_user)
{
    /* A file that outgrew the limit would cost the collector a signal. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < ANNOTATION_RING_SIZE)
        return;
    int *fds = files->fds, bell[2] = {-1, -1};
    bool is_made = pipe2(bell, O_CLOEXEC) == 0;
    /* One descriptor for both ends: a pipe without a writer would always be ready. */
    SCOPED(heap) char *bell_path = xasprintf("/proc/self/fd/%d", bell[0]);
    fds[ANNOTATION_BELL] = open(bell_path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    FOR_EACH_IN_ARRAY (end, bell)
        fd_cleanup(end);
    fds[ANNOTATION_RING] = make_file("sonde-annotations", is_for_other_user);
    fds[ANNOTATION_LIBRARY] = make_file("sonde-itt", is_for_other_user);
    files->count = ANNOTATION_FILE_COUNT;
    const uint32_t start[] = {SONDE_V1_MAGIC, ANNOTATION_CAPACITY, true};
    is_made = is_made && fchmod(fds[ANNOTATION_BELL], 0666) == 0 &&
              fd_write_all(fds[ANNOTATION_RING], (struct bytes){(void *)start, sizeof start}) &&
              ftruncate(fds[ANNOTATION_RING], ANNOTATION_RING_SIZE) == 0 &&
              fd_write_all(fds[ANNOTATION_LIBRARY],
                           (struct bytes){itt_library, (size_t)(itt_library_end - itt_library)});
    bool is_sealed =
        fcntl(fds[ANNOTATION_RING], ADD_SEALS, SEALS_OF_SIZE) == 0 &&
        fcntl(fds[ANNOTATION_LIBRARY], ADD_SEALS, SEALS_OF_SIZE | SEAL_OF_CONTENT) == 0;
    if (!is_made || (is_for_other_user && !is_sealed))
        annotation_files_cleanup(files);
}

void annotation_files_cleanup(struct annotation_files *files)
{
    while (files->count)
        fd_cleanup(&files->fds[--files->count]);
}

/* Gives the files numbers that differ only in their last digit. Returns the other digits, or 0. */
static int renumber(const struct annotation_files *files)
{
    for (int decade = HIGHEST_DECADE; decade; decade--) {
        SCOPED(annotation_files) struct annotation_files copies = {0};
        bool is_in_place = true;
        for (int i = 0; i < ANNOTATION_FILE_COUNT; i++) {
            copies.fds[copies.count++] = fcntl(files->fds[i], F_DUPFD_CLOEXEC, decade * 10 + i);
            is_in_place &= copies.fds[i] == decade * 10 + i;
        }
        if (is_in_place) {
            copies.count = 0;
            return decade;
        }
    }
    return 0;
}

/*
 * A link in the user's private directory gives every run the same environment, and can be taken
 * back, whereas a pid passes to another process. NULL if there is no such directory.
 */
static char *make_link(const char *target)
{
    const char *directory = getenv("XDG_RUNTIME_DIR");
    struct stat status;
    if (!directory || *directory != '/' || strlen(directory) > DIRECTORY_LENGTH_MAX ||
        stat(directory, &status) != 0 || status.st_uid != geteuid() || status.st_mode & 077)
        return NULL;
    for (int number = 0; number < LINK_LIMIT; number++) {
        SCOPED(heap) char *link = xasprintf("%s/sonde-run-%d", directory, number);
        /* One that leads nowhere was left by a keeper that was killed. */
        if (lstat(link, &status) == 0 && access(link, F_OK) != 0 && errno == ENOENT)
            unlink(link);
        if (symlink(target, link) == 0)
            return TAKE(link);
    }
    return NULL;
}

struct annotation_offer annotation_files_offer(const struct annotation_files *files)
{
    int decade = files->count ? renumber(files) : 0;
    if (!decade)
        return (struct annotation_offer){0};
    SCOPED(heap) char *descriptors = xasprintf("/proc/%d/fd", (int)getpid());
    char *link = make_link(descriptors);
    SCOPED(heap) char *prefix = xasprintf("%s/%d", link ? link : descriptors, decade);
    SCOPED(heap) char *library = xasprintf("%s%d", prefix, ANNOTATION_LIBRARY);
    setenv("SONDE_ANNOTATIONS", prefix, false);
    setenv(sizeof(long) == 8 ? "INTEL_LIBITTNOTIFY64" : "INTEL_LIBITTNOTIFY32", library, false);
    /* Only root could open the descriptors of another user who got the pid, and load their code. */
    return (struct annotation_offer){link, !link && geteuid() == 0};
}
