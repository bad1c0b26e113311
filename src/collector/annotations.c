#include "collector/annotations.h"

#include "base/io.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A writer that takes longer over one record was killed or stopped. */
#define STALL_PATIENCE_NS NS_PER_SECOND
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

enum { FUTEX_WAKE_SHARED = 1 };

void annotations_open(struct annotations *annotations, struct recorder *recorder,
                      bool is_for_other_user)
{
    annotations->spans.recorder = recorder;
    annotation_files_make(&annotations->files, is_for_other_user);
    if (!annotations->files.count)
        return;
    void *ring = mmap(NULL, ANNOTATION_RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
                      annotations->files.fds[ANNOTATION_RING], 0);
    if (ring == MAP_FAILED)
        annotation_files_cleanup(&annotations->files);
    else
        annotations->ring = ring;
}

uint64_t annotations_prepare(const struct annotations *annotations, poll_list *waits)
{
    if (annotations->ring)
        poll_list_add(waits, annotations->files.fds[ANNOTATION_BELL], POLLIN);
    return annotations->ring && annotations->stalled_ns ? NS_PER_MS : UINT64_MAX;
}

static void notice(const struct annotations *annotations, const char *text)
{
    encoder_notice(annotations->spans.recorder->encoder, "%s", text);
}

/* An end may be missing, so no open task and none that waits in the ring can be trusted. */
static void lose_track(struct annotations *annotations)
{
    annotation_spans_abandon(&annotations->spans, annotations->looked_ns);
    notice(annotations,
           "the program's annotations broke off, so some tasks and frames are missing, "
           "and perhaps a pause or a resume; annotate larger pieces of work");
}

void annotations_look(struct annotations *annotations)
{
    if (!annotations->ring)
        return;
    char rings[256];
    ssize_t ignored = read(annotations->files.fds[ANNOTATION_BELL], rings, sizeof rings);
    (void)ignored;
    annotations->looked_ns = monotonic_ns();
    annotations->head = LOAD(annotations->ring->head);
    uint32_t broken = LOAD(annotations->ring->broken);
    bool is_damaged = annotations->head - annotations->tail > ANNOTATION_CAPACITY;
    if (is_damaged)
        annotations->tail = annotations->head;
    if (is_damaged || broken != annotations->broken)
        lose_track(annotations);
    annotations->broken = broken;
}

/* False if its writer has not finished the record at the tail. */
static bool copy_record(const struct annotations *annotations, struct sonde_v1_record *copy)
{
    const struct sonde_v1_record *record =
        (struct sonde_v1_record *)(annotations->ring + 1) + annotations->tail % ANNOTATION_CAPACITY;
    if (LOAD(record->sequence) != annotations->tail + 1)
        return false;
    *copy = *record;
    /* Or the compiler could read the ring again in place of the copy. */
    __asm__ volatile("" : : "r"(copy) : "memory");
    copy->name[sizeof copy->name - 1] = '\0';
    return true;
}

/* Returns whether the record is a command to obey. */
static bool take(struct annotations *annotations, struct sonde_v1_record *record)
{
    struct recorder *recorder = annotations->spans.recorder;
    struct thread *thread = tasks_find_thread(recorder->tasks, record->tid);
    bool is_command = record->kind >= SONDE_V1_PAUSE && record->kind <= SONDE_V1_DETACH;
    annotations->is_awaited |= is_command;
    if (!thread) {
        annotations->has_strangers = true;
        return false;
    }
    if (record->kind == SONDE_V1_UNSERVED)
        notice(annotations, "the program's ITT events, overlapped tasks and tasks with a clock of "
                            "their own are not recorded; use __itt_task_begin");
    if (record->kind == SONDE_V1_THREAD_NAME && *record->name) {
        text_replace(&thread->name, record->name);
        thread->has_given_name = true;
        thread->stated_epoch = 0;
        if (!recorder->is_congested)
            encoder_announce_thread(recorder->encoder, thread);
    }
    if (record->time_ns > annotations->looked_ns)
        record->time_ns = MIN(record->time_ns, monotonic_ns());
    annotation_spans_take(&annotations->spans, thread, record);
    return is_command;
}

static void publish_tail(struct annotations *annotations)
{
    __atomic_store_n(&annotations->ring->tail, annotations->tail, __ATOMIC_RELEASE);
    if (annotations->is_awaited)
        syscall(SYS_futex, &annotations->ring->tail, FUTEX_WAKE_SHARED, INT32_MAX);
    annotations->is_awaited = false;
}

bool annotations_read(struct annotations *annotations, enum command *command)
{
    static const uint8_t commands[] = {[SONDE_V1_PAUSE] = COMMAND_PAUSE,
                                       [SONDE_V1_RESUME] = COMMAND_RESUME,
                                       [SONDE_V1_DETACH] = COMMAND_DETACH};
    if (!annotations->ring)
        return false;
    while (annotations->tail != annotations->head) {
        struct sonde_v1_record record;
        bool is_whole = copy_record(annotations, &record);
        if (!is_whole && !annotations->stalled_ns)
            annotations->stalled_ns = annotations->looked_ns;
        if (!is_whole && annotations->looked_ns - annotations->stalled_ns < STALL_PATIENCE_NS)
            break;
        annotations->tail++;
        if (!is_whole) {
            lose_track(annotations);
            continue;
        }
        annotations->stalled_ns = 0;
        if (take(annotations, &record)) {
            *command = commands[record.kind];
            return true;
        }
    }
    if (annotations->tail == annotations->head) {
        annotations->stalled_ns = 0;
        annotation_spans_close_ended(&annotations->spans, annotations->looked_ns);
    }
    publish_tail(annotations);
    return false;
}

static void tell_of_losses(const struct annotations *annotations)
{
    uint64_t dropped = annotations->spans.dropped + LOAD(annotations->ring->dropped);
    if (dropped)
        encoder_notice(annotations->spans.recorder->encoder,
                       "%llu tasks, frames or marks were dropped, because they came faster than "
                       "they could be stored; annotate larger pieces of work",
                       (unsigned long long)dropped);
    if (LOAD(annotations->ring->late))
        notice(annotations, "the collector was held up, so a pause or a resume that the program "
                            "asked for came late; collect again on a quieter machine");
    if (annotations->has_strangers)
        notice(annotations, "annotations were ignored from threads that are not being profiled, or "
                            "that are in a pid namespace of their own");
}

void annotations_finish(struct annotations *annotations, uint64_t end_ns)
{
    if (!annotations->ring)
        return;
    /* A thread that exit() cuts off leaves its record unfinished. */
    for (struct sonde_v1_record record; annotations->tail != annotations->head; annotations->tail++)
        if (copy_record(annotations, &record))
            take(annotations, &record);
    annotation_spans_close_all(&annotations->spans, end_ns);
    tell_of_losses(annotations);
    annotations_cleanup(annotations);
}

void annotations_cleanup(struct annotations *annotations)
{
    if (annotations->ring) {
        __atomic_store_n(&annotations->ring->is_open, false, __ATOMIC_RELEASE);
        annotations->is_awaited = true;
        publish_tail(annotations);
        munmap(TAKE(annotations->ring), ANNOTATION_RING_SIZE);
    }
    annotation_spans_cleanup(&annotations->spans);
    annotation_files_cleanup(&annotations->files);
}
