#include "collector/ptrace_sampler.h"

#include "base/io.h"
#include "collector/ptrace_abi.h"
#include "collector/ptrace_attach.h"
#include "collector/ptrace_maps.h"
#include "collector/ptrace_snapshot.h"
#include "collector/turns.h"

#include <sys/prctl.h>

#define DEFAULT_INTERVAL_NS (10 * NS_PER_MS)
/* A stop itself costs the thread some CPU time, which must not earn it the next one. */
#define PROGRESS_MIN_NS (NS_PER_MS / 4)
/* One stack cannot speak for more CPU time than this, or than a few intervals. */
#define WEIGHT_LIMIT_NS (100 * NS_PER_MS)
#define IDLE_AFTER_NS NS_PER_SECOND

enum { WEIGHT_LIMIT_IN_INTERVALS = 4, IDLE_LOOKS_A_TICK = 32 };

struct ptrace_sampler {
    struct sampler base;
    struct recorder *recorder;
    struct tracer tracer;
    struct maps_watch maps;
    bool is_enabled, has_statistics, has_more_stops;
    uint64_t interval_ns, due_ns, ticks;
    size_t idle_count;
    uint64_t counted_ns; /* since the last account */
    size_t stack_size;
    uint8_t *stack;
};

uint64_t ptrace_sampler_interval_ns(const struct request *request)
{
    /* The usual millisecond would keep a thread stopped for a tenth of its time. */
    return request->interval_ns > NS_PER_MS ? request->interval_ns : DEFAULT_INTERVAL_NS;
}

/* A tick that waits for a busy CPU comes when the program gives way, mostly at a system call. */
static void ask_for_punctual_ticks(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    ask_for_short_turns(NS_PER_MS / 10);
}

static bool is_on_chosen_cpu(const struct ptrace_sampler *sampler, const struct tracee *tracee)
{
    const struct subject *subject = sampler->tracer.subject;
    struct thread_state state;
    return !subject->cpus.count ||
           (usage_read_state(tracee->ids, &state) && subject_covers_cpu(subject, state.cpu));
}

/* Takes note of the CPU time that the thread has used since the last call. */
static void charge(struct ptrace_sampler *sampler, struct tracee *tracee)
{
    uint64_t before_ns = tracee->times.running_ns;
    if (!usage_read_times(tracee->ids, sampler->has_statistics, &tracee->times) ||
        tracee->times.running_ns <= before_ns)
        return;
    tracee->active_at_ns = monotonic_ns();
    if (!sampler->is_enabled || tracee->awaits_exec || !is_on_chosen_cpu(sampler, tracee))
        return;
    sampler->counted_ns += tracee->times.running_ns - before_ns;
    tracee->unsampled_ns += tracee->times.running_ns - before_ns;
}

static void take_sample(struct ptrace_sampler *sampler, struct tracee *tracee, uint64_t now_ns)
{
    struct recorder *recorder = sampler->recorder;
    struct thread_state state;
    struct snapshot snapshot;
    if (!usage_read_state(tracee->ids, &state) ||
        !subject_covers_cpu(sampler->tracer.subject, state.cpu) ||
        !ptrace_snapshot_take(tracee->ids.tid, sampler->stack, sampler->stack_size, &snapshot))
        return;
    uint64_t limit_ns = MAX(WEIGHT_LIMIT_NS, WEIGHT_LIMIT_IN_INTERVALS * sampler->interval_ns);
    struct event_value value = {0, MIN(tracee->unsampled_ns, limit_ns)};
    struct sample sample = {
        .time_ns = now_ns, .cpu = state.cpu, .values = &value, .value_count = 1};
    tracee->unsampled_ns = 0;
    if (!sampler->stack_size)
        sample.stack = (struct stack){.user = {&snapshot.registers.pc, 1}, .is_cut = true};
    recorder_rename(recorder, tracee->ids, state.name, now_ns);
    struct thread *thread = recorder_thread(recorder, tracee->ids, now_ns);
    maps_watch_refresh(&sampler->maps, recorder, thread, snapshot.registers.pc);
    recorder_sample(recorder, thread, sample, sampler->stack_size ? &snapshot : NULL);
}

/*
 * /proc calls a thread running even if it only waits for a CPU. Its stack then shows where it
 * last slept or gave way, not where it spends time. The wait's length gives it away.
 */
static bool was_queued_before_tick(const struct tracee *tracee, uint64_t now_ns)
{
    return tracee->times.queued_ns - tracee->interrupt.queued_ns >
           now_ns - tracee->interrupt.due_ns;
}

static void on_stop(void *context, struct tracee *tracee, bool is_leaving)
{
    struct ptrace_sampler *sampler = context;
    uint64_t now_ns = monotonic_ns();
    if (!is_leaving && !tracee->interrupt.due_ns)
        return;
    charge(sampler, tracee);
    if (is_leaving)
        tracee->unsampled_ns = 0;
    if (tracee->unsampled_ns && !was_queued_before_tick(tracee, now_ns))
        take_sample(sampler, tracee, now_ns);
    /* Any stop stands in for the one that was asked for. */
    tracee->interrupt.due_ns = 0;
    tracee->stopped_at_running_ns = tracee->times.running_ns;
}

static void interrupt_if_running(struct ptrace_sampler *sampler, struct tracee *tracee)
{
    struct thread_state state;
    if (tracee->interrupt.due_ns)
        return;
    charge(sampler, tracee);
    if (!tracee->unsampled_ns ||
        tracee->times.running_ns < tracee->stopped_at_running_ns + PROGRESS_MIN_NS ||
        !usage_read_state(tracee->ids, &state) || !state.is_runnable ||
        !subject_covers_cpu(sampler->tracer.subject, state.cpu) ||
        !trace(TRACE_INTERRUPT, tracee->ids.tid, 0, 0))
        return;
    tracee->interrupt.due_ns = sampler->due_ns;
    tracee->interrupt.queued_ns = tracee->times.queued_ns;
}

/* Ticks are uneven, so that they cannot fall into step with the program. */
static void schedule_tick(struct ptrace_sampler *sampler, uint64_t after_ns)
{
    sampler->due_ns =
        after_ns + sampler->interval_ns / 2 + hash_u64(++sampler->ticks) % sampler->interval_ns;
}

static void tick(struct ptrace_sampler *sampler, uint64_t now_ns)
{
    /* Idle threads take turns, so that thousands of them cost no more than a few. */
    size_t turns = sampler->idle_count / IDLE_LOOKS_A_TICK + 1;
    sampler->idle_count = 0;
    FOR_EACH_ENTRY (entry, &sampler->tracer.tracees) {
        struct tracee *tracee = map_entry_pointer(entry);
        bool is_idle = now_ns > tracee->active_at_ns + IDLE_AFTER_NS;
        if (!is_idle || sampler->idle_count++ % turns == sampler->ticks % turns)
            interrupt_if_running(sampler, tracee);
    }
    schedule_tick(sampler, monotonic_ns());
}

static uint64_t prepare(struct sampler *base, poll_list *waits)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    poll_list_add(waits, sampler->tracer.wake_fd, POLLIN);
    if (sampler->has_more_stops)
        return 0;
    if (sampler->tracer.wake_fd < 0)
        return NS_PER_MS;
    uint64_t now_ns = monotonic_ns();
    return sampler->is_enabled ? sampler->due_ns - MIN(sampler->due_ns, now_ns) : UINT64_MAX;
}

static void drain(struct sampler *base)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    uint64_t now_ns = monotonic_ns();
    /* First, since a thread that we have just let run on is still where it stopped. */
    if (sampler->is_enabled && now_ns >= sampler->due_ns)
        tick(sampler, now_ns);
    sampler->has_more_stops = tracer_serve(&sampler->tracer);
}

static void account(struct sampler *base)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    struct recorder *recorder = sampler->recorder;
    uint64_t more_ns = sampler->counted_ns;
    sampler->counted_ns = 0;
    encoder_count(recorder->encoder, recorder_time(recorder, monotonic_ns()),
                  &(struct event_count){0, more_ns, more_ns, more_ns});
    maps_watch_sweep(&sampler->maps, recorder);
}

static void set_enabled(struct sampler *base, bool is_enabled)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    FOR_EACH_ENTRY (entry, &sampler->tracer.tracees) {
        struct tracee *tracee = map_entry_pointer(entry);
        charge(sampler, tracee);
        tracee->unsampled_ns = 0;
    }
    sampler->is_enabled = is_enabled;
    schedule_tick(sampler, monotonic_ns());
}

/* Only a stopped thread can be detached. One that sleeps on is freed by the collector's exit. */
static void let_go(struct sampler *base)
{
    ((struct ptrace_sampler *)base)->tracer.is_letting_go = true;
}

static void close_sampler(struct sampler *base)
{
    struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
    /* The keeper is about to end the program, which must get its signals and be reaped. */
    if (sampler->tracer.subject->kind == SUBJECT_LAUNCH && !sampler->tracer.is_letting_go)
        tracer_detach_all(&sampler->tracer);
    tracer_cleanup(&sampler->tracer);
    maps_watch_cleanup(&sampler->maps);
    free(sampler->stack);
    free(sampler);
}

DEFINE_CLEANUP(sampler, struct sampler *, close_sampler)

struct error *ptrace_sampler_open(struct recorder *recorder, const struct subject *subject,
                                  struct sampler **out)
{
    static const struct sampler_operations operations = {
        .prepare = prepare, drain, account, set_enabled, close_sampler, let_go};
    const struct request *request = recorder->request;
    struct ptrace_sampler *sampler = xcalloc(1, sizeof *sampler);
    SCOPED(sampler) struct sampler *base = &sampler->base;
    base->operations = &operations;
    sampler->recorder = recorder;
    sampler->interval_ns = ptrace_sampler_interval_ns(request);
    sampler->has_statistics = usage_has_statistics();
    if (request->collects_stacks) {
        sampler->stack_size = request->stack_size ? (size_t)request->stack_size : STACK_SIZE_MAX;
        sampler->stack = xmalloc(sampler->stack_size);
    }
    sampler->tracer = (struct tracer){
        .recorder = recorder, .subject = subject, .on_stop = on_stop, .context = sampler};
    tracer_open(&sampler->tracer);
    TRY(ptrace_attach(&sampler->tracer));
    ask_for_punctual_ticks();
    set_enabled(base, subject->kind == SUBJECT_LAUNCH && !request->starts_paused);
    sampler_describe(recorder, "ptrace", sampler->stack_size);
    encoder_add_event(recorder->encoder,
                      &(struct event_info){"cpu-clock", UNIT_NANOSECONDS, 0, sampler->interval_ns});
    *out = TAKE(base);
    return NULL;
}
