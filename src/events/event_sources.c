#include "events/event_sources.h"

#include "base/io.h"

#include <dirent.h>
#include <unistd.h>

/* A name with a dot describes another file, as NAME.scale does. */
static void list_directory(const char *directory, string_list *names)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!strchr(entry->d_name, '.'))
            string_list_add(names, entry->d_name);
    closedir(listing);
    vector_sort(names, text_compare);
}

static char *read_line(const char *directory, const char *folder, const char *name,
                       const char *suffix)
{
    SCOPED(heap) char *path = xasprintf("%s/%s/%s%s", directory, folder, name, suffix);
    char *text = file_read_text(path);
    if (text)
        text[strcspn(text, "\n")] = 0;
    return text;
}

char *pmu_read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix)
{
    return read_line(pmu->directory, folder, name, suffix);
}

void pmu_list(const struct pmu *pmu, const char *folder, string_list *names)
{
    SCOPED(heap) char *directory = path_join(pmu->directory, folder);
    list_directory(directory, names);
}

/* A core PMU lists its CPUs in "cpus", unless it is x86's only one; any other in "cpumask". */
static void add_pmu(struct event_sources *sources, const char *devices, const char *name)
{
    struct pmu pmu = {.name = xstrdup(name), .directory = path_join(devices, name)};
    SCOPED(heap) char *type = pmu_read(&pmu, "", "type", "");
    SCOPED(heap) char *cpus = pmu_read(&pmu, "", "cpus", "");
    pmu.type = type ? (uint32_t)strtoul(type, NULL, 10) : UINT32_MAX;
    pmu.is_core = cpus || text_equal(name, "cpu");
    if (cpus || (cpus = pmu_read(&pmu, "", "cpumask", "")))
        text_to_number_list(cpus, &pmu.cpus);
    /* Its kind of core is switched off. */
    if (cpus && !pmu.cpus.count)
        pmu.is_core = false;
    sources->core_count += pmu.is_core;
    vector_push(&sources->pmus, pmu);
}

/* A mount that is in no directory: no other process sees it, and it ends with its descriptor. */
static void mount_own_tracefs(struct event_sources *sources)
{
    /* From Linux 5.2, and the same on every architecture here; older headers lack them. */
    enum {
        FSOPEN = 430,
        FSCONFIG = 431,
        FSMOUNT = 432,
        CLOSES_ON_EXEC = 1,
        CREATE = 6,
        READ_ONLY = 1
    };
    SCOPED(fd) int context = (int)syscall(FSOPEN, "tracefs", CLOSES_ON_EXEC);
    syscall(FSCONFIG, context, CREATE, NULL, NULL, 0);
    int fd = (int)syscall(FSMOUNT, context, CLOSES_ON_EXEC, READ_ONLY);
    if (fd > 0) {
        sources->own_mount_fd = fd;
        sources->tracing = xasprintf("/proc/self/fd/%d", fd);
    }
}

void event_sources_read(struct event_sources *sources, const char *root)
{
    static const char *const mounts[] = {"kernel/tracing", "kernel/debug/tracing"};
    SCOPED(heap) char *devices = path_join(root, "bus/event_source/devices");
    SCOPED(string_list) string_list names = {0};
    list_directory(devices, &names);
    FOR_EACH (name, &names)
        add_pmu(sources, devices, *name);
    FOR_EACH_IN_ARRAY (mount, mounts) {
        SCOPED(heap) char *events = xasprintf("%s/%s/events", root, *mount);
        if (!sources->tracing && access(events, X_OK) == 0)
            sources->tracing = path_join(root, *mount);
    }
    if (!sources->tracing && text_equal(root, "/sys") && geteuid() == 0)
        mount_own_tracefs(sources);
}

void event_sources_list_tracepoints(const struct event_sources *sources, string_list *names)
{
    if (!sources->tracing)
        return;
    SCOPED(heap) char *path = path_join(sources->tracing, "available_events");
    SCOPED(heap) char *text = file_read_text(path);
    string_list_split(names, text ? text : "", "\n");
}

bool event_sources_find_tracepoint(const struct event_sources *sources, const char *name,
                                   uint64_t *id)
{
    SCOPED(heap) char *folder = xstrdup(name);
    char *colon = strchr(folder, ':');
    if (!sources->tracing || !colon)
        return false;
    *colon = '/';
    SCOPED(heap) char *text = read_line(sources->tracing, "events", folder, "/id");
    return text && text_to_u64(text, id);
}

void event_sources_cleanup(struct event_sources *sources)
{
    FOR_EACH (pmu, &sources->pmus) {
        free(pmu->name);
        free(pmu->directory);
        free(pmu->cpus.items);
    }
    free(sources->pmus.items);
    free(sources->tracing);
    if (sources->own_mount_fd)
        close(sources->own_mount_fd);
}
