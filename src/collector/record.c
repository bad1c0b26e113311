#include "collector/record.h"

#include "base/io.h"
#include "collector/carrier.h"
#include "collector/event_survey.h"
#include "collector/record_options.h"
#include "collector/run.h"
#include "events/analysis.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* This near to the limit, nothing may wait in the encoder, or it could not be stopped in time. */
enum { NEAR_LIMIT = 512 << 10, SMALLEST_MARGIN = 4 << 10 };

static volatile sig_atomic_t stop_count, last_steering;

struct recording {
    struct record_options options;
    struct run run;
    struct record_file file;
    struct carrier carrier;
    uint64_t largest_step; /* the most that one step has added in samples */
    bool was_announced, was_paused;
};

static void note_signal(int signal_number)
{
    if (signal_number == SIGUSR1 || signal_number == SIGUSR2)
        last_steering = signal_number;
    else if (signal_number == SIGINT || signal_number == SIGTERM)
        stop_count++;
    else if (signal_number == SIGHUP && !stop_count) /* a closing terminal sends several */
        stop_count = 1;
}

/* Caught, not ignored, so that the program starts with the dispositions that the user gave it. */
static void catch_signals(void)
{
    static const int caught[] = {SIGUSR1, SIGUSR2, SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, old;
    sigfillset(&action.sa_mask);
    FOR_EACH_IN_ARRAY (signal_number, caught)
        if (sigaction(*signal_number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(*signal_number, &action, NULL);
}

/* Paths in a message come from the profiled programs, and must not steer the terminal. */
static PRINTF_LIKE(1, 2) void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    for (char *next = text; *next; next++)
        if ((unsigned char)*next < ' ' || *next == 0x7f)
            *next = '?';
    fprintf(stderr, "sonde-collector: %s\n", text);
}

static void announce(struct recording *recording)
{
    bool is_paused = recording->run.recorder.paused_since_ns;
    if (recording->options.is_quiet || recording->run.state != RUN_SAMPLING)
        return;
    if (!recording->was_announced)
        say("%s as process %d: USR1 pauses, USR2 resumes, TERM or Ctrl-C stops",
            is_paused ? "started paused" : "recording", (int)getpid());
    else if (is_paused != recording->was_paused)
        say(is_paused ? "paused" : "resumed");
    recording->was_announced = true;
    recording->was_paused = is_paused;
}

static struct error *obey_signals(struct run *run)
{
    if (!run_has_begun(run))
        return stop_count ? error_new("stopped before %s had started, so there is no capture",
                                      run->request.target_process)
                          : NULL;
    int steering = __atomic_exchange_n(&last_steering, 0, __ATOMIC_RELAXED);
    if (steering)
        run_obey(run, steering == SIGUSR1 ? COMMAND_PAUSE : COMMAND_RESUME, NULL);
    if (stop_count)
        run_obey(run, COMMAND_STOP, NULL);
    return NULL;
}

/* Stopping drains the rings once more, so it needs room for more than a step. */
static void keep_limit(struct recording *recording, uint64_t size_before)
{
    struct record_file *file = &recording->file;
    struct run *run = &recording->run;
    if (run->state != RUN_SAMPLING)
        return;
    /* The first chunk goes out at once: it says what the capture is. */
    if (!file->size || record_file_allowance(file) < NEAR_LIMIT)
        encoder_flush(run->recorder.encoder);
    recording->largest_step =
        MAX(recording->largest_step, file->size - MIN(file->size, size_before));
    uint64_t margin = MIN(SMALLEST_MARGIN + 2 * recording->largest_step, file->limit / 4);
    if (file->failure)
        run_obey(run, COMMAND_STOP, NULL);
    else if (file->has_dropped || record_file_allowance(file) < margin)
        run_obey(run, COMMAND_STOP_AT_LIMIT, NULL);
}

/* The end has an epoch of its own, which is the only one to start once sampling is over. */
static void take_samples(void *context, struct bytes records, bool starts_epoch)
{
    struct recording *recording = context;
    recording->file.is_ending |= starts_epoch && recording->run.state == RUN_ENDING;
    record_file_add_samples(&recording->file, records, starts_epoch);
}

static void wait_for_work(struct run *run, bool is_busy)
{
    SCOPED(vector) poll_list waits = {0};
    uint64_t patience_ns = run_prepare(run, &waits);
    patience_ns = is_busy ? 0 : MIN(patience_ns, NS_PER_SECOND / 10);
    ppoll(waits.items, waits.count, &(struct timespec){.tv_nsec = (long)patience_ns}, NULL);
}

static struct error *sample(struct recording *recording)
{
    struct run *run = &recording->run;
    struct record_file *file = &recording->file;
    struct run_setting setting = {
        .sink = take_samples, .context = recording, .link_fds = {file->fd, -1}};
    TRY(run_start(run, &setting));
    if (run->state == RUN_WAITING && !recording->options.is_quiet)
        say("waiting for %s to start", run->request.target_process);
    /* A ring buffer would copy them each time that it drops its oldest part. */
    bool carries_now = recording->options.carries_files && !file->kept_epochs;
    for (bool is_busy = false; run->state != RUN_ENDED;) {
        announce(recording);
        wait_for_work(run, is_busy);
        uint64_t size_before = file->size;
        TRY(obey_signals(run));
        TRY(run_step(run));
        keep_limit(recording, size_before);
        is_busy = carries_now && run_has_begun(run) && !file->failure &&
                  carrier_pump(&recording->carrier);
    }
    record_file_end_samples(file);
    return NULL;
}

/* A signal that comes after the run's end gives up on them. */
static void carry_the_rest(struct recording *recording)
{
    struct run *run = &recording->run;
    int stops_before = MIN(stop_count, 1);
    carrier_end_run(&recording->carrier);
    while (stop_count == stops_before && !recording->file.failure &&
           carrier_pump(&recording->carrier))
        if (run->parting) /* the threads that it still traces wait for us */
            run->parting->operations->drain(run->parting);
    if (!recording->file.failure)
        carrier_finish(&recording->carrier);
}

/* They join the last epoch, as the host's do. */
static void warn(struct recording *recording, const char *text)
{
    SCOPED(buffer) struct buffer body = {0}, record = {0};
    buffer_string(&body, text);
    record_write(&record, RECORD_NOTICE, buffer_bytes(&body));
    record_file_add_samples(&recording->file, buffer_bytes(&record), false);
    say("warning: %s", text);
}

static struct error *conclude(struct recording *recording)
{
    struct record_file *file = &recording->file;
    if (recording->options.carries_files)
        carry_the_rest(recording);
    if (file->has_dropped)
        warn(recording, "the run's last samples are missing: they did not fit --data-limit");
    FOR_EACH (warning, &recording->carrier.warnings)
        warn(recording, *warning);
    SCOPED(error) struct error *error = record_file_finish(file);
    if (error && !file->path)
        return error_new("%s; check what standard output leads to", error->message);
    if (error && !file->size) {
        record_file_discard(file);
        return error_new("%s; free some space, or choose another place with -o", error->message);
    }
    if (error)
        return error_new("%s; its first %" PRIu64 " KB can be imported. Free some space, or use "
                         "--data-limit or --no-files",
                         error->message, file->size / 1000);
    if (!recording->options.is_quiet)
        say("%swrote %" PRIu64 " KB, of which %" PRIu64
            " KB are files; open it with 'sonde import'",
            recording->run.end.reason == END_DATA_LIMIT ? "reached --data-limit; " : "",
            file->size / 1000, recording->carrier.carried_size / 1000);
    return NULL;
}

static struct error *print_events(void)
{
    SCOPED(buffer) struct buffer lines = {0};
    TRY(event_survey(&lines));
    return fd_write_all(STDOUT_FILENO, buffer_bytes(&lines)) ? NULL
                                                             : error_errno("cannot write the list");
}

static struct error *record(struct recording *recording, char *const *arguments)
{
    struct record_options *options = &recording->options;
    struct request *request = &recording->run.request;
    request_set_defaults(request);
    TRY(record_options_parse(arguments, options, request));
    if (options->wants_help) {
        record_options_print_help();
        return NULL;
    }
    if (request_lists_events(request))
        return print_events();
    prctl(PR_SET_NAME, COLLECTOR_NAME);
    catch_signals();
    program_reserve_standard_fds();
    TRY(record_file_create(&recording->file, options->path, options->limits.data_limit,
                           request_fit_window(request, options->limits.window_ns)));
    struct error *error = sample(recording);
    if (!error)
        return conclude(recording);
    record_file_discard(&recording->file);
    return error;
}

int record_main(char *const *arguments)
{
    struct recording recording = {.run.program = NO_PROGRAM, .file.fd = -1};
    recording.carrier =
        (struct carrier){.recorder = &recording.run.recorder, .file = &recording.file};
    SCOPED(error) struct error *error = record(&recording, arguments);
    int status = recording.options.returns_app_status ? run_end_status(&recording.run.end) : 0;
    if (error) {
        say("%s", error->message);
        status = error->is_usage ? 2 : 1;
    }
    carrier_cleanup(&recording.carrier);
    run_cleanup(&recording.run);
    record_file_cleanup(&recording.file);
    free(recording.options.path);
    return status;
}
