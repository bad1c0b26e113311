#include "collector/ptrace_maps.h"

#include "base/io.h"

#include <time.h>

/* The time between two readings, as a multiple of what one costs. */
enum { USUAL_SPACING = 50, SPACING_AT_UNKNOWN_CODE = 4 };

struct last_reading {
    uint32_t process_id;
    uint64_t hash, time_ns, cost_ns;
};

static uint64_t own_cpu_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static void add_to_hash(void *context, const struct mapped_file *file)
{
    uint64_t *hash = context;
    const uint64_t fields[] = {file->start, file->end, file->file_offset, file->inode};
    FOR_EACH_IN_ARRAY (field, fields)
        *hash = hash_pair(*hash, *field);
}

static struct last_reading *last_reading_of(struct maps_watch *watch, const struct process *process)
{
    struct last_reading *last = map_get_pointer(&watch->by_pid, process->pid);
    if (!last) {
        last = xcalloc(1, sizeof *last);
        map_put_pointer(&watch->by_pid, process->pid, last);
    }
    if (last->process_id != process->id)
        *last = (struct last_reading){.process_id = process->id};
    return last;
}

void maps_watch_refresh(struct maps_watch *watch, struct recorder *recorder,
                        const struct thread *thread, uint64_t pc)
{
    struct last_reading *last = last_reading_of(watch, thread->process);
    uint64_t spacing =
        address_space_find(&thread->process->space, pc) ? USUAL_SPACING : SPACING_AT_UNKNOWN_CODE;
    if (monotonic_ns() - last->time_ns < last->cost_ns * spacing)
        return;
    uint64_t hash = 0, before_ns = own_cpu_ns();
    procfs_each_mapping(thread->tid, add_to_hash, &hash);
    last->cost_ns = own_cpu_ns() - before_ns;
    last->time_ns = monotonic_ns();
    /* Stating them again would make every thread's next snapshot a whole one. */
    if (hash != last->hash)
        recorder_read_maps(recorder, thread);
    last->hash = hash;
}

void maps_watch_sweep(struct maps_watch *watch, const struct recorder *recorder)
{
    struct map kept = {0};
    FOR_EACH_ENTRY (entry, &watch->by_pid) {
        if (tasks_find_process(recorder->tasks, (uint32_t)entry->key))
            map_put(&kept, entry->key, entry->value);
        else
            free(map_entry_pointer(entry));
    }
    map_cleanup(&watch->by_pid);
    watch->by_pid = kept;
}

void maps_watch_cleanup(struct maps_watch *watch)
{
    FOR_EACH_ENTRY (entry, &watch->by_pid)
        free(map_entry_pointer(entry));
    map_cleanup(&watch->by_pid);
}
