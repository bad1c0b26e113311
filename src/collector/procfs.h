/* What /proc and /sys say about processes and the machine. */
#pragma once

#include "base/text.h"
#include "stream/identity.h"

/* The first line of a file, or NULL. */
char *procfs_line(const char *format, ...) PRINTF_LIKE(1, 2);
/* A number that a file holds, or the fallback. */
int64_t procfs_number(const char *path, int64_t fallback);
/* The value of the first "key: value" line, as in cpuinfo and status, or NULL. */
char *procfs_field(const char *path, const char *key);
/* Adds the numeric names in a directory: the processes, or the threads of one. */
void procfs_list_ids(const char *directory, u32_vector *ids);
/* As realpath, which is ten times the size. */
char *procfs_real_path(const char *path);
uint64_t procfs_memory_size(void);
void procfs_online_cpus(u32_vector *cpus);
/* Adds those that are present but not among the online ones. */
void procfs_offline_cpus(const u32_vector *online, u32_vector *cpus);

struct task_status {
    char state;
    bool is_exiting;
    bool is_only_forked; /* it has not called exec */
    uint32_t parent_pid, thread_count;
    uint64_t start_ticks;
};

bool procfs_task_status(uint32_t tid, struct task_status *status);
/* Of a main thread, which stays as a zombie for as long as other threads run. */
bool task_status_has_live_process(const struct task_status *status);
bool procfs_task_is_alive(uint32_t tid);
/* Cheap, and true also for a zombie and for a thread that /proc hides. */
bool procfs_task_exists(uint32_t tid);

/* An executable mapping, from the kernel's records or from /proc. */
struct mapped_file {
    uint32_t pid;
    uint64_t start, end, file_offset;
    uint64_t inode;
    struct identity build_id; /* newer kernels give this in place of the inode */
    const char *path;
    uint64_t time_ns; /* by the monotonic clock; 0 if it was mapped before the run */
};

void procfs_each_mapping(uint32_t pid, void (*visit)(void *context, const struct mapped_file *file),
                         void *context);
