#include "collector/process_search.h"

#include "base/io.h"
#include "collector/process_names.h"
#include "collector/procfs.h"

#include <unistd.h>

#define LOOK_INTERVAL_NS (5 * NS_PER_MS)
/* Most processes call exec while they are young, so older ones are looked at less often. */
#define YOUTH_NS (500 * NS_PER_MS)
#define FULL_LOOK_INTERVAL_NS (100 * NS_PER_MS)
/* Rest for this many times as long as a look took, so that waiting never takes a whole CPU. */
enum { REST_FACTOR = 4 };

bool process_is_sonde(uint32_t pid)
{
    SCOPED(heap) char *comm = procfs_line("/proc/%u/comm", pid);
    /* Our parent is the host program, or the shell, sudo or ssh session that serves it. */
    return pid == (uint32_t)getppid() ||
           (comm && (text_equal(comm, COLLECTOR_NAME) || text_equal(comm, "sonde")));
}

static bool is_candidate(uint32_t pid, const char *name, struct task_status *status)
{
    return process_has_name(pid, name) && !process_is_sonde(pid) &&
           procfs_task_status(pid, status) && task_status_has_live_process(status);
}

static void list_candidates(const char *name, u32_vector *candidates)
{
    SCOPED(vector) u32_vector pids = {0};
    procfs_list_ids("/proc", &pids);
    struct task_status status;
    FOR_EACH (pid, &pids)
        if (is_candidate(*pid, name, &status))
            vector_push(candidates, *pid);
}

static char *describe_candidate(uint32_t pid, const char *name)
{
    enum { SHOWN_LENGTH = 48 };
    SCOPED(string_list) string_list arguments = {0};
    process_arguments(pid, &arguments);
    if (arguments.count && *arguments.items[0] == '/' && !strchr(arguments.items[0], ' ')) {
        const char *base = path_base_name(arguments.items[0]);
        memmove(arguments.items[0], base, strlen(base) + 1);
    }
    SCOPED(heap) char *command = string_list_join(&arguments, " ");
    return xasprintf("%u (%.*s%s)", pid, SHOWN_LENGTH, *command ? command : name,
                     strlen(command) > SHOWN_LENGTH ? "..." : "");
}

struct error *process_search_find(const char *name, uint32_t *pid)
{
    enum { SHOWN_COUNT = 10 };
    SCOPED(vector) u32_vector candidates = {0};
    list_candidates(name, &candidates);
    if (!candidates.count)
        return error_new("no running process is named %s; check the name, or add "
                         "--wait-for-process to catch its next start",
                         name);
    *pid = candidates.items[0];
    if (candidates.count == 1)
        return NULL;
    SCOPED(string_list) string_list shown = {0};
    for (size_t i = 0; i < MIN(candidates.count, SHOWN_COUNT); i++)
        string_list_take(&shown, describe_candidate(candidates.items[i], name));
    SCOPED(heap) char *list = string_list_join(&shown, ", ");
    return error_new("%zu processes are named %s; choose one with --target-pid: %s%s",
                     candidates.count, name, list, candidates.count > SHOWN_COUNT ? ", ..." : "");
}

void process_wait_start(struct process_wait *wait, const char *name)
{
    *wait = (struct process_wait){.name = name};
    SCOPED(vector) u32_vector candidates = {0};
    list_candidates(name, &candidates);
    /* One that started after the collector did is what the user is waiting for. */
    struct task_status own = {.start_ticks = UINT64_MAX}, status;
    procfs_task_status((uint32_t)getpid(), &own);
    FOR_EACH (pid, &candidates)
        if (procfs_task_status(*pid, &status) && status.start_ticks <= own.start_ticks)
            map_put(&wait->earlier, *pid, 1 + status.start_ticks);
}

/* A worker that an earlier instance forks is no new start. */
static bool is_earlier(struct process_wait *wait, uint32_t pid, const struct task_status *status)
{
    if (status->is_only_forked && map_get(&wait->earlier, status->parent_pid))
        map_put(&wait->earlier, pid, 1 + status->start_ticks);
    return map_get(&wait->earlier, pid) == 1 + status->start_ticks;
}

uint32_t process_wait_look(struct process_wait *wait)
{
    uint64_t now = monotonic_ns(), found_ticks = UINT64_MAX;
    if (now < wait->next_look_ns)
        return 0;
    bool is_full = now >= wait->next_full_look_ns;
    SCOPED(vector) u32_vector pids = {0};
    SCOPED(map) struct map seen_before = wait->first_seen;
    wait->first_seen = (struct map){0};
    procfs_list_ids("/proc", &pids);
    uint32_t found = 0;
    FOR_EACH (pid, &pids) {
        uint64_t seen_ns = map_get(&seen_before, *pid);
        if (!seen_ns)
            seen_ns = seen_before.count ? now : 1;
        map_put(&wait->first_seen, *pid, seen_ns);
        struct task_status status;
        if ((is_full || now - seen_ns < YOUTH_NS) && is_candidate(*pid, wait->name, &status) &&
            !is_earlier(wait, *pid, &status) && status.start_ticks < found_ticks) {
            found = *pid;
            found_ticks = status.start_ticks;
        }
    }
    uint64_t end_ns = monotonic_ns(), rest_ns = REST_FACTOR * (end_ns - now);
    if (is_full)
        wait->next_full_look_ns = end_ns + MAX(rest_ns, FULL_LOOK_INTERVAL_NS);
    wait->next_look_ns =
        end_ns +
        (is_full ? LOOK_INTERVAL_NS : MIN(MAX(rest_ns, LOOK_INTERVAL_NS), FULL_LOOK_INTERVAL_NS));
    return found;
}

void process_wait_cleanup(struct process_wait *wait)
{
    map_cleanup(&wait->earlier);
    map_cleanup(&wait->first_seen);
}
