#include "collector/ptrace_usage.h"

#include "base/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { TEXT_LIMIT = 1024 };

/* One read and no allocation, since this is done for every thread at every tick. */
static bool read_task_file(struct task_ids ids, const char *name, char text[TEXT_LIMIT])
{
    snprintf(text, TEXT_LIMIT, "/proc/%u/task/%u/%s", ids.pid, ids.tid, name);
    SCOPED(fd) int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, TEXT_LIMIT - 1);
    text[MAX(size, 0)] = 0;
    return size > 0;
}

bool usage_read_state(struct task_ids ids, struct thread_state *state)
{
    enum { STATE_FIELD = 0, USER_FIELD = 11, SYSTEM_FIELD = 12, CPU_FIELD = 36 };
    char text[TEXT_LIMIT];
    if (!read_task_file(ids, "stat", text))
        return false;
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || rest < name || !rest[1])
        return false;
    *state = (struct thread_state){.cpu = CPU_UNKNOWN};
    memcpy(state->name, name + 1, MIN((size_t)(rest - name - 1), sizeof state->name - 1));
    rest += 2;
    uint64_t tick_ns = NS_PER_SECOND / getauxval(AT_CLKTCK);
    for (size_t index = 0; rest; index++) {
        const char *field = strsep(&rest, " ");
        if (index == STATE_FIELD)
            state->is_runnable = *field == 'R';
        else if (index == USER_FIELD || index == SYSTEM_FIELD)
            state->running_ns += strtoull(field, NULL, 10) * tick_ns;
        else if (index == CPU_FIELD)
            state->cpu = (uint32_t)strtoul(field, NULL, 10);
    }
    return true;
}

bool usage_read_times(struct task_ids ids, bool has_statistics, struct thread_times *times)
{
    if (!has_statistics) {
        struct thread_state state;
        if (!usage_read_state(ids, &state))
            return false;
        *times = (struct thread_times){.running_ns = state.running_ns};
        return true;
    }
    char text[TEXT_LIMIT], *rest;
    if (!read_task_file(ids, "schedstat", text))
        return false;
    times->running_ns = strtoull(text, &rest, 10);
    times->queued_ns = strtoull(rest, NULL, 10);
    return true;
}

bool usage_has_statistics(void)
{
    /* Where they are built in but switched off, the file holds only zeros. */
    char text[TEXT_LIMIT];
    uint32_t self = (uint32_t)getpid();
    return read_task_file((struct task_ids){self, self}, "schedstat", text) &&
           strpbrk(text, "123456789");
}
