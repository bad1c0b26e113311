#include "collector/run.h"

#include "base/io.h"
#include "collector/blind_spots.h"
#include "collector/machine.h"
#include "collector/turns.h"

#include <sys/resource.h>
#include <unistd.h>

#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)
#define ACCOUNT_INTERVAL_NS (500 * NS_PER_MS)
#define SHORT_TURN_NS (NS_PER_MS / 2)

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
    ask_for_short_turns(SHORT_TURN_NS);
}

/* A traced program cannot get past a signal on its way to exec unless the sampler is served. */
static struct error *release_program(struct run *run)
{
    program_open_gate(&run->program);
    struct pollfd gate = {.fd = run->program.gate, .events = POLLIN};
    while (run->sampler->operations->let_go && poll(&gate, 1, 10) <= 0)
        run->sampler->operations->drain(run->sampler);
    return program_await_exec(&run->program, &run->request);
}

static struct error *begin(struct run *run)
{
    const struct request *request = &run->request;
    recorder_open(&run->recorder, request, &run->subject, run->setting.sink, run->setting.context);
    machine_describe(run->recorder.encoder, request, &run->subject);
    TRY(sampler_open(&run->recorder, &run->subject, &run->sampler));
    run->recorder.start_ns = run->flushed_ns = run->accounted_ns = monotonic_ns();
    timetable_start(&run->timetable, &run->recorder);
    if (run->subject.kind != SUBJECT_LAUNCH && !request->starts_paused)
        run->sampler->operations->set_enabled(run->sampler, true);
    if (run->program.pid)
        TRY(release_program(run));
    run->state = RUN_SAMPLING;
    return NULL;
}

struct error *run_start(struct run *run, const struct run_setting *setting)
{
    const struct request *request = &run->request;
    run->setting = *setting;
    TRY(subject_choose(&run->subject, request));
    if (request->arguments.count) {
        annotations_open(&run->annotations, &run->recorder, request->run_as || run->program.login);
        run->program.annotation_files = &run->annotations.files;
        TRY(program_prepare(&run->program, request, setting->upload_directory, setting->link_fds));
    }
    if (run->subject.kind == SUBJECT_LAUNCH)
        run->subject.pid = (uint32_t)run->program.pid;
    raise_own_limits();
    if (run->subject.kind != SUBJECT_PROCESS || run->subject.pid)
        return begin(run);
    process_wait_start(&run->wait, request->target_process);
    run->state = RUN_WAITING;
    return NULL;
}

static struct error *look_for_process(struct run *run)
{
    uint32_t pid = process_wait_look(&run->wait);
    if (!pid || !succeeded(subject_set_process(&run->subject, pid)))
        return NULL;
    SCOPED(error) struct error *error = begin(run);
    if (!error || subject_is_alive(&run->subject))
        return TAKE(error);
    /* It was gone too soon, as a daemon's first process is. */
    recorder_cleanup(&run->recorder);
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
    uint64_t parting_ns =
        run->parting ? run->parting->operations->prepare(run->parting, waits) : UINT64_MAX;
    if (run->state == RUN_IDLE || run->state == RUN_ENDED)
        return parting_ns;
    if (run->state == RUN_WAITING) {
        uint64_t now = monotonic_ns();
        return run->wait.next_look_ns - MIN(run->wait.next_look_ns, now);
    }
    uint64_t annotations_ns = annotations_prepare(&run->annotations, waits);
    patience_ns = MIN(patience_ns, annotations_ns);
    if (run->recorder.jit.all.count)
        patience_ns = MIN(patience_ns, JIT_LOOK_INTERVAL_NS);
    if (!run->program.has_ended)
        poll_list_add(waits, run->program.keeper, POLLIN);
    uint64_t sampler_ns =
        run->sampler ? run->sampler->operations->prepare(run->sampler, waits) : parting_ns;
    return MIN(patience_ns, sampler_ns);
}

static void part_with(struct run *run, struct sampler *sampler, enum end_reason reason)
{
    bool runs_on =
        reason == END_EXITED || reason == END_DETACHED || run->subject.kind != SUBJECT_LAUNCH;
    if (runs_on && sampler->operations->let_go) {
        sampler->operations->let_go(sampler);
        run->parting = sampler;
    } else {
        sampler->operations->close(sampler);
    }
}

static void run_stop(struct run *run, enum end_reason reason)
{
    struct sampler *sampler = TAKE(run->sampler);
    sampler->operations->set_enabled(sampler, false);
    annotations_look(&run->annotations);
    run->end_ns = monotonic_ns();
    sampler->operations->drain(sampler);
    annotations_finish(&run->annotations, run->end_ns);
    sampler->operations->account(sampler);
    timetable_write_pause(&run->timetable, &run->recorder, run->end_ns);
    /* After Ctrl-C, its children are on their way out too. */
    if (reason == END_EXITED && run->subject.kind == SUBJECT_LAUNCH &&
        !program_was_interrupted(&run->program))
        blind_spots_check_survivors(run->recorder.encoder);
    recorder_settle(&run->recorder, true);
    /* The host can fetch files while the kernel takes its time over closing the events. */
    encoder_flush(run->recorder.encoder);
    part_with(run, sampler, reason);
    run->end.reason = reason;
    run->state = RUN_ENDING;
    run->has_work = true;
    if (reason != END_EXITED && reason != END_DETACHED)
        program_end(&run->program);
}

static void obey(struct run *run, enum command command, const char *text)
{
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

static void drain(struct run *run)
{
    annotations_look(&run->annotations);
    run->sampler->operations->drain(run->sampler);
    for (enum command command; annotations_read(&run->annotations, &command);)
        obey(run, command, NULL);
}

void run_obey(struct run *run, enum command command, const char *text)
{
    /* What the program said earlier comes first, and may end the run. */
    if (run->state == RUN_SAMPLING)
        drain(run);
    if (run->state == RUN_SAMPLING)
        obey(run, command, text);
}

static void keep_schedule(struct run *run)
{
    struct recorder *recorder = &run->recorder;
    uint64_t now = monotonic_ns();
    if (run->timetable.resume_at_ns && now >= run->timetable.resume_at_ns)
        obey(run, COMMAND_RESUME, NULL);
    bool ends_epoch =
        !recorder->paused_since_ns && now >= run->timetable.epoch_start_ns + run->request.epoch_ns;
    if (ends_epoch || now - run->accounted_ns >= ACCOUNT_INTERVAL_NS) {
        run->sampler->operations->account(run->sampler);
        timetable_write_pause(&run->timetable, recorder, now);
        run->accounted_ns = now;
    } else if (now - run->flushed_ns < FLUSH_INTERVAL_NS) {
        return;
    }
    if (ends_epoch && run->sampler->operations->end_epoch)
        run->sampler->operations->end_epoch(run->sampler);
    recorder_settle(recorder, false);
    encoder_flush(recorder->encoder);
    run->flushed_ns = now;
    if (ends_epoch) {
        encoder_end_epoch(recorder->encoder, recorder_time(recorder, now));
        run->timetable.epoch_start_ns = now;
        recorder->jit.epochs++;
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

static bool attached_family_is_gone(const struct run *run)
{
    return run->subject.kind == SUBJECT_PROCESS && !subject_is_alive(&run->subject) &&
           !recorder_has_live_thread(&run->recorder);
}

/* Asked twice, because a process may have forked on its way out, after the last drain. */
static void check_attached_family(struct run *run)
{
    if (!attached_family_is_gone(run))
        return;
    run->sampler->operations->drain(run->sampler);
    if (attached_family_is_gone(run))
        run_stop(run, END_EXITED);
}

struct error *run_step(struct run *run)
{
    if (run->parting)
        run->parting->operations->drain(run->parting);
    if (run->state == RUN_WAITING)
        return look_for_process(run);
    if (run->state == RUN_IDLE || run->state == RUN_ENDED)
        return NULL;
    program_check(&run->program);
    if (run->state == RUN_SAMPLING && run->program.has_ended)
        run_stop(run, END_EXITED);
    if (run->state == RUN_SAMPLING && monotonic_ns() >= deadline_ns(run))
        run_stop(run, END_DURATION);
    if (run->state == RUN_SAMPLING)
        drain(run);
    if (run->state == RUN_SAMPLING) {
        keep_schedule(run);
        check_attached_family(run);
    }
    run->has_work = catalog_work(run->recorder.catalog);
    run->has_work |= jit_files_work(&run->recorder);
    /* Only after the program has ended: a JVM writes its map on the way out. */
    if (run->state == RUN_ENDING && !run->has_work &&
        (!awaits_program(run) || run->program.would_not_end) &&
        jit_files_finish(&run->recorder.jit))
        finish(run);
    return NULL;
}

void run_cleanup(struct run *run)
{
    annotations_cleanup(&run->annotations);
    if (run->sampler)
        run->sampler->operations->close(run->sampler);
    if (run->parting)
        run->parting->operations->close(run->parting);
    /* What a program left running when it exited by itself, such as a daemon, is its business. */
    if (run->end.reason == END_DETACHED ||
        (run->state == RUN_ENDED && (run->end.reason == END_EXITED || !run->program.has_ended)))
        program_let_go(&run->program);
    program_cleanup(&run->program);
    recorder_cleanup(&run->recorder);
    process_wait_cleanup(&run->wait);
    subject_cleanup(&run->subject);
    request_cleanup(&run->request);
}
