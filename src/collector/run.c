#include "collector/run.h"

#include "base/io.h"
#include "collector/blind_spots.h"
#include "collector/machine.h"
#include "collector/perf_sampler.h"

#include <sys/resource.h>

#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)
#define ACCOUNT_INTERVAL_NS (500 * NS_PER_MS)

/* After the program has forked, which must keep the limits and the priority that it was given. */
static void raise_own_limits(void)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_MEMLOCK};
    FOR_EACH_IN_ARRAY (resource, resources) {
        struct rlimit limit;
        if (getrlimit(*resource, &limit) == 0) {
            limit.rlim_cur = limit.rlim_max;
            setrlimit(*resource, &limit);
        }
    }
    /* Where permitted. The rings overflow if a busy program keeps us off the CPU. */
    setpriority(PRIO_PROCESS, 0, -10);
}

struct error *run_start(struct run *run, const struct run_setting *setting)
{
    const struct request *request = &run->request;
    if (!request->arguments.count)
        return error_new("there is no program to run");
    TRY(program_prepare(&run->program, request, setting->upload_directory, setting->link_fds));
    raise_own_limits();
    recorder_open(&run->recorder, request, setting->sink, setting->context);
    machine_describe(run->recorder.encoder, request);
    TRY(perf_sampler_open(&run->recorder, (uint32_t)run->program.pid, &run->sampler));
    run->recorder.start_ns = run->flushed_ns = run->accounted_ns = monotonic_ns();
    timetable_start(&run->timetable, &run->recorder);
    TRY(program_release(&run->program, request));
    run->state = RUN_SAMPLING;
    return NULL;
}

static uint64_t deadline_ns(const struct run *run)
{
    return run->request.duration_ns ? run->recorder.start_ns + run->request.duration_ns
                                    : UINT64_MAX;
}

static uint64_t time_to_next_change(const struct run *run)
{
    uint64_t next_ns = MIN(deadline_ns(run),
                           run->timetable.resume_at_ns ? run->timetable.resume_at_ns : UINT64_MAX);
    uint64_t now = monotonic_ns();
    return run->state == RUN_SAMPLING ? next_ns - MIN(next_ns, now) : UINT64_MAX;
}

uint64_t run_prepare(struct run *run, poll_list *waits)
{
    uint64_t patience_ns = run->has_work ? 0 : MIN(FLUSH_INTERVAL_NS / 2, time_to_next_change(run));
    if (run->state == RUN_IDLE || run->state == RUN_ENDED)
        return UINT64_MAX;
    if (!run->program.has_ended)
        poll_list_add(waits, run->program.keeper, POLLIN);
    uint64_t sampler_ns =
        run->sampler ? run->sampler->operations->prepare(run->sampler, waits) : UINT64_MAX;
    return MIN(patience_ns, sampler_ns);
}

static void run_stop(struct run *run, enum end_reason reason)
{
    struct sampler *sampler = TAKE(run->sampler);
    sampler->operations->set_enabled(sampler, false);
    run->end_ns = monotonic_ns();
    sampler->operations->drain(sampler);
    sampler->operations->account(sampler);
    timetable_write_pause(&run->timetable, &run->recorder, run->end_ns);
    /* After Ctrl-C, its children are on their way out too. */
    if (reason == END_EXITED && !program_was_interrupted(&run->program))
        blind_spots_check_survivors(run->recorder.encoder);
    recorder_settle(&run->recorder, true);
    /* The host can fetch files while the kernel takes its time over closing the events. */
    encoder_flush(run->recorder.encoder);
    sampler->operations->close(sampler);
    run->end.reason = reason;
    run->state = RUN_ENDING;
    run->has_work = true;
    if (reason != END_EXITED && reason != END_DETACHED)
        program_end(&run->program);
}

void run_obey(struct run *run, enum command command, const char *text)
{
    if (run->state != RUN_SAMPLING)
        return;
    if (command == COMMAND_PAUSE)
        timetable_pause(&run->timetable, &run->recorder, run->sampler);
    else if (command == COMMAND_RESUME)
        timetable_resume(&run->timetable, &run->recorder, run->sampler);
    else if (command == COMMAND_MARK)
        timetable_mark(&run->recorder, text);
    else
        run_stop(run, command == COMMAND_DETACH          ? END_DETACHED
                      : command == COMMAND_STOP_AT_LIMIT ? END_DATA_LIMIT
                                                         : END_STOPPED);
}

static void keep_schedule(struct run *run)
{
    struct recorder *recorder = &run->recorder;
    uint64_t now = monotonic_ns();
    if (run->timetable.resume_at_ns && now >= run->timetable.resume_at_ns)
        run_obey(run, COMMAND_RESUME, NULL);
    bool ends_epoch =
        !recorder->paused_since_ns && now >= run->timetable.epoch_start_ns + run->request.epoch_ns;
    if (ends_epoch || now - run->accounted_ns >= ACCOUNT_INTERVAL_NS) {
        run->sampler->operations->account(run->sampler);
        timetable_write_pause(&run->timetable, recorder, now);
        run->accounted_ns = now;
    } else if (now - run->flushed_ns < FLUSH_INTERVAL_NS) {
        return;
    }
    recorder_settle(recorder, false);
    encoder_flush(recorder->encoder);
    run->flushed_ns = now;
    if (ends_epoch) {
        encoder_end_epoch(recorder->encoder, recorder_time(recorder, now));
        run->timetable.epoch_start_ns = now;
    }
}

static bool awaits_program(const struct run *run)
{
    return run->program.pid && !run->program.has_ended && run->end.reason != END_DETACHED;
}

static void finish(struct run *run)
{
    struct recorder *recorder = &run->recorder;
    if (awaits_program(run))
        encoder_notice(recorder->encoder,
                       "the program (pid %d) could not be ended: it has become another user, or "
                       "hangs in the kernel; kill it as root",
                       (int)run->program.pid);
    program_describe_exit(&run->program, &run->end);
    encoder_end_run(recorder->encoder, recorder_time(recorder, run->end_ns), &run->end);
    run->state = RUN_ENDED;
}

void run_step(struct run *run)
{
    if (run->state == RUN_IDLE || run->state == RUN_ENDED)
        return;
    program_check(&run->program);
    if (run->state == RUN_SAMPLING && run->program.has_ended)
        run_stop(run, END_EXITED);
    if (run->state == RUN_SAMPLING && monotonic_ns() >= deadline_ns(run))
        run_stop(run, END_DURATION);
    if (run->state == RUN_SAMPLING) {
        run->sampler->operations->drain(run->sampler);
        keep_schedule(run);
    }
    run->has_work = catalog_work(run->recorder.catalog);
    if (run->state == RUN_ENDING && !run->has_work &&
        (!awaits_program(run) || run->program.would_not_end))
        finish(run);
}

void run_cleanup(struct run *run)
{
    if (run->sampler)
        run->sampler->operations->close(run->sampler);
    /* What a program left running when it exited by itself, such as a daemon, is its business. */
    if (run->end.reason == END_DETACHED ||
        (run->state == RUN_ENDED && (run->end.reason == END_EXITED || !run->program.has_ended)))
        program_let_go(&run->program);
    program_cleanup(&run->program);
    recorder_cleanup(&run->recorder);
    request_cleanup(&run->request);
}
