#include "collector/procfs.h"

#include "base/io.h"
#include "collector/line_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

char *procfs_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *path = xvasprintf(format, arguments);
    va_end(arguments);
    char *text = file_read_text(path);
    if (text)
        text[strcspn(text, "\n")] = 0;
    return text;
}

int64_t procfs_number(const char *path, int64_t fallback)
{
    SCOPED(heap) char *text = procfs_line("%s", path);
    return text && *text ? strtoll(text, NULL, 10) : fallback;
}

char *procfs_field(const char *path, const char *key)
{
    SCOPED(heap) char *text = file_read_text(path);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *name = strsep(&line, ":");
        if (line && text_equal(text_trim(name), key))
            return xstrdup(text_trim(line));
    }
    return NULL;
}

void procfs_list_ids(const char *directory, u32_vector *ids)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    uint64_t id;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (text_to_u64(entry->d_name, &id))
            vector_push(ids, (uint32_t)id);
    closedir(listing);
}

void procfs_online_cpus(u32_vector *cpus)
{
    SCOPED(heap) char *online = procfs_line("/sys/devices/system/cpu/online");
    if (online && text_to_number_list(online, cpus))
        return;
    /* Without /sys. */
    SCOPED(heap) char *statistics = file_read_text("/proc/stat");
    for (char *rest = statistics, *line; (line = strsep(&rest, "\n"));)
        if (text_starts_with(line, "cpu") && line[3] != ' ')
            vector_push(cpus, (uint32_t)strtoul(line + 3, NULL, 10));
    cpu_set_t allowed;
    if (cpus->count || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (uint32_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            vector_push(cpus, cpu);
}

uint64_t procfs_memory_size(void)
{
    struct sysinfo machine = {0};
    sysinfo(&machine);
    return (uint64_t)machine.totalram * machine.mem_unit;
}

char *procfs_real_path(const char *path)
{
    SCOPED(fd) int fd = open(path, O_PATH | O_CLOEXEC);
    SCOPED(heap) char *link = xasprintf("/proc/self/fd/%d", fd);
    char real[PATH_MAX];
    ssize_t length = readlink(link, real, sizeof real);
    return length > 0 ? xstrndup(real, (size_t)length) : NULL;
}

void procfs_offline_cpus(const u32_vector *online, u32_vector *cpus)
{
    SCOPED(heap) char *text = procfs_line("/sys/devices/system/cpu/present");
    SCOPED(vector) u32_vector present = {0};
    if (text && text_to_number_list(text, &present))
        FOR_EACH (cpu, &present)
            if (!u32_vector_has(online, *cpu))
                vector_push(cpus, *cpu);
}

bool procfs_task_status(uint32_t tid, struct task_status *status)
{
    enum {
        STATE_FIELD = 0,
        PARENT_FIELD = 1,
        FLAGS_FIELD = 6,
        THREADS_FIELD = 17,
        START_FIELD = 19
    };
    enum { PF_EXITING = 4, PF_FORKNOEXEC = 0x40 };
    SCOPED(heap) char *path = xasprintf("/proc/%u/task/%u/stat", tid, tid);
    SCOPED(heap) char *text = file_read_text(path);
    const char *after_name = text ? strrchr(text, ')') : NULL;
    SCOPED(string_list) string_list fields = {0};
    string_list_split(&fields, after_name ? after_name + 1 : "", " ");
    if (fields.count <= START_FIELD)
        return false;
    status->state = fields.items[STATE_FIELD][0];
    unsigned long flags = strtoul(fields.items[FLAGS_FIELD], NULL, 10);
    status->is_exiting = flags & PF_EXITING;
    status->is_only_forked = flags & PF_FORKNOEXEC;
    status->thread_count = (uint32_t)strtoul(fields.items[THREADS_FIELD], NULL, 10);
    status->parent_pid = (uint32_t)strtoul(fields.items[PARENT_FIELD], NULL, 10);
    status->start_ticks = strtoull(fields.items[START_FIELD], NULL, 10);
    return true;
}

bool task_status_has_live_process(const struct task_status *status)
{
    return !status->is_exiting || status->thread_count > 1;
}

bool procfs_task_is_alive(uint32_t tid)
{
    struct task_status status;
    return procfs_task_status(tid, &status) && !status.is_exiting;
}

bool procfs_task_exists(uint32_t tid)
{
    return getpgid((pid_t)tid) >= 0 || errno != ESRCH;
}

/* "start-end perms offset major:minor inode   path" */
static bool parse_mapping(char *line, struct mapped_file *file)
{
    char *fields[5];
    FOR_EACH_IN_ARRAY (field, fields)
        *field = strsep(&line, " ");
    if (!fields[4] || !strchr(fields[1], 'x'))
        return false;
    char *dash;
    file->start = strtoull(fields[0], &dash, 16);
    file->end = *dash ? strtoull(dash + 1, NULL, 16) : 0;
    file->file_offset = strtoull(fields[2], NULL, 16);
    file->inode = strtoull(fields[4], NULL, 10);
    file->path = line ? line + strspn(line, " ") : "";
    return true;
}

void procfs_each_mapping(uint32_t pid, void (*visit)(void *context, const struct mapped_file *file),
                         void *context)
{
    SCOPED(heap) char *path = xasprintf("/proc/%u/maps", pid);
    SCOPED(line_file) struct line_file maps = line_file_open(path);
    for (char *line; (line = line_file_next(&maps));) {
        struct mapped_file file = {.pid = pid};
        if (parse_mapping(line, &file))
            visit(context, &file);
    }
}
