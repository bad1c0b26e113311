#include "collect/dialogue.h"

#include "collect/intake.h"
#include "collect/relay.h"
#include "os/terminal.h"
#include "target/question.h"

#include <inttypes.h>

#define PROGRESS_INTERVAL_NS (200 * NS_PER_MS)
/* Time for the collector to end the program and remove the uploads. */
#define PARTING_PATIENCE_NS (5 * NS_PER_SECOND)

enum stage { STAGE_GREETING, STAGE_UPLOADING, STAGE_STARTING, STAGE_RUNNING };

/* What the first, second and third Ctrl-C mean. */
enum { INTERRUPTS_TO_STOP = 1, INTERRUPTS_TO_ABANDON = 2, INTERRUPTS_TO_HANG_UP = 3 };

struct dialogue {
    struct dialogue_setting with;
    struct link link;
    struct intake intake;
    struct relay relay;
    struct fetcher *fetcher;
    enum stage stage;

    bool is_unresponsive; /* so there is no point in waiting for it to leave */
    uint64_t started_ns, reported_ns;
};

static void dialogue_cleanup(struct dialogue *dialogue)
{
    link_cleanup(&dialogue->link);
    intake_cleanup(&dialogue->intake);
    relay_cleanup(&dialogue->relay);
    fetcher_cleanup(&dialogue->fetcher);
}

static struct error *take_hello(struct dialogue *dialogue, struct record *message)
{
    TRY(target_take_hello(dialogue->with.target, message));
    dialogue->stage = STAGE_UPLOADING;
    return NULL;
}

static struct error *collector_failure(const struct target *target, struct reader *message,
                                       bool is_usage)
{
    SCOPED(heap) char *text = target_quote(reader_blob(message));
    struct error *error = is_usage ? error_usage("%s", text) : error_new("%s", text);
    return target_is_remote(target) ? error_wrap(error, "on %s", target->name) : error;
}

static struct error *take_message(struct dialogue *dialogue, struct record *message)
{
    struct reader *body = &message->body;
    if (dialogue->stage == STAGE_GREETING)
        return take_hello(dialogue, message);
    switch (message->tag) {
    case MESSAGE_STARTED:
        dialogue->stage = STAGE_RUNNING;
        dialogue->started_ns = monotonic_ns();
        dialogue->relay.reads_input = dialogue->with.request->forwards_io;
        break;
    case MESSAGE_STATE:
        steering_take_state(dialogue->with.steering, body);
        break;
    case MESSAGE_FAILED:
    case MESSAGE_MISUSED:
        return collector_failure(dialogue->with.target, body, message->tag == MESSAGE_MISUSED);
    case MESSAGE_CREDIT:
        link_take_credit(&dialogue->link, body);
        break;
    case MESSAGE_IO:
        return relay_take_output(&dialogue->relay, body);
    case MESSAGE_IO_ENDED:
        dialogue->relay.has_output_ended = true;
        break;
    case MESSAGE_FILE_DATA:
        fetcher_take_data(dialogue->fetcher, &dialogue->link, reader_bytes(body, body->left));
        break;
    case MESSAGE_FILE_END:
        fetcher_take_end(dialogue->fetcher, body);
        break;
    default:
        break;
    }
    return NULL;
}

static struct error *take_chunks(struct dialogue *dialogue)
{
    for (;;) {
        struct chunk chunk;
        bool found;
        TRY(link_next(&dialogue->link, &chunk, &found));
        if (!found)
            return NULL;
        if (chunk.channel == CHANNEL_SAMPLES) {
            TRY(intake_take(&dialogue->intake, &chunk));
            continue;
        }
        struct reader payload = reader_of(chunk.payload);
        for (struct record message; record_next(&payload, &message);)
            TRY(take_message(dialogue, &message));
    }
}

static struct error *upload_then_start(struct dialogue *dialogue)
{
    TRY(uploader_pump(dialogue->with.uploader, &dialogue->link));
    if (!uploader_is_done(dialogue->with.uploader))
        return NULL;
    SCOPED(buffer) struct buffer body = {0};
    request_encode(&body, dialogue->with.request);
    link_send(&dialogue->link, CHANNEL_FILES, MESSAGE_START, buffer_bytes(&body));
    dialogue->stage = STAGE_STARTING;
    return NULL;
}

static int interrupts(const struct dialogue *dialogue)
{
    return interrupt_count() - dialogue->with.interrupts_before;
}

static struct error *steer(struct dialogue *dialogue)
{
    struct steering *steering = dialogue->with.steering;
    const struct request *request = dialogue->with.request;
    int count = interrupts(dialogue);
    steering_pump(steering, &dialogue->link);
    if (steering->is_given_up ||
        (count >= INTERRUPTS_TO_STOP && steering->progress.phase == PHASE_WAITING))
        return error_new("stopped before %s had started, so there is no result",
                         request->waits_for_process ? request->target_process : "the run");
    if (count >= INTERRUPTS_TO_STOP && dialogue->stage < STAGE_STARTING)
        return error_new("interrupted before the program started");
    if (count >= INTERRUPTS_TO_HANG_UP && !dialogue->intake.has_ended) {
        dialogue->is_unresponsive = true;
        return error_new("interrupted before the collector had ended the run");
    }
    if (count >= INTERRUPTS_TO_STOP)
        steering_command(steering, &dialogue->link, COMMAND_STOP, NULL);
    if (dialogue->with.data_limit &&
        capture_writer_expected_size(dialogue->with.writer) >= dialogue->with.data_limit)
        steering_command(steering, &dialogue->link, COMMAND_STOP_AT_LIMIT, NULL);
    if (count >= INTERRUPTS_TO_ABANDON || steering->is_cancelled)
        fetcher_abandon(dialogue->fetcher);
    return NULL;
}

static struct error *check_link(struct dialogue *dialogue)
{
    uint64_t timeout_ns = dialogue->with.request->link_timeout_ns;
    if (dialogue->link.is_closed)
        return target_explain_loss(dialogue->with.target);
    dialogue->is_unresponsive = timeout_ns && link_silence_ns(&dialogue->link) > timeout_ns;
    if (dialogue->is_unresponsive)
        return error_new("%s has been silent for %" PRIu64 " s; check the target and the network",
                         dialogue->with.target->name, timeout_ns / NS_PER_SECOND);
    return NULL;
}

static enum collect_phase current_phase(const struct dialogue *dialogue)
{
    if (dialogue->stage == STAGE_RUNNING)
        return dialogue->intake.has_ended ? PHASE_FETCHING : PHASE_SAMPLING;
    if (dialogue->stage == STAGE_STARTING)
        return dialogue->with.request->waits_for_process ? PHASE_WAITING : PHASE_STARTING;
    return dialogue->stage == STAGE_UPLOADING ? PHASE_UPLOADING : PHASE_CONNECTING;
}

static void report_progress(struct dialogue *dialogue)
{
    const struct collect_listener *listener = dialogue->with.listener;
    const struct uploader *uploader = dialogue->with.uploader;
    struct collect_progress *progress = &dialogue->with.steering->progress;
    enum collect_phase phase = current_phase(dialogue);
    uint64_t now = monotonic_ns();
    bool is_due = phase != progress->phase || now - dialogue->reported_ns >= PROGRESS_INTERVAL_NS;
    if (progress->phase == PHASE_SAMPLING)
        progress->elapsed_ns = now - dialogue->started_ns;
    progress->phase = phase;
    progress->samples = intake_samples(&dialogue->intake);
    progress->cpu_ns = decoder_totals(dialogue->intake.decoder)->clock_ns;
    progress->lacks_clock = decoder_totals(dialogue->intake.decoder)->lacks_clock;
    progress->result_directory = dialogue->with.steering->result_directory;
    progress->lost_samples = dialogue->intake.lost_samples;
    progress->received_bytes = dialogue->intake.received_bytes;
    progress->capture_bytes = capture_writer_size(dialogue->with.writer);
    if (!is_due)
        return;
    dialogue->reported_ns = now;
    progress->file = fetcher_transit(dialogue->fetcher, &progress->file_bytes);
    if (uploader->sending) {
        progress->file = uploader->sending->name;
        progress->file_bytes = uploader->sent;
    }
    if (listener->progress)
        listener->progress(listener->context, progress);
}

static void exchange_bytes(struct dialogue *dialogue)
{
    struct link *link = &dialogue->link;
    link_write(link);
    SCOPED(vector) wait_list waits = {0};
    wait_list_add(&waits, link->in_fd, READY_TO_READ);
    wait_list_add(&waits, link_backlog(link) ? link->out_fd : -1, READY_TO_WRITE);
    wait_list_add(&waits, dialogue->with.target->diagnostics_fd, READY_TO_READ);
    relay_prepare(&dialogue->relay, link, &waits);
    fetcher_prepare(dialogue->fetcher, &waits);
    if (current_phase(dialogue) != PHASE_STARTING)
        control_server_prepare(&dialogue->with.steering->server, &waits);
    wait_for_any(&waits, PROGRESS_INTERVAL_NS);
    target_read_diagnostics(dialogue->with.target);
    link_read(link);
}

static bool is_over(const struct dialogue *dialogue)
{
    return dialogue->intake.has_ended && fetcher_is_done(dialogue->fetcher) &&
           (relay_is_done(&dialogue->relay) || interrupts(dialogue) >= INTERRUPTS_TO_ABANDON);
}

static struct error *converse(struct dialogue *dialogue)
{
    for (;;) {
        TRY(take_chunks(dialogue));
        report_progress(dialogue);
        TRY(steer(dialogue));
        if (dialogue->stage == STAGE_UPLOADING)
            TRY(upload_then_start(dialogue));
        relay_pump(&dialogue->relay, &dialogue->link);
        fetcher_pump(dialogue->fetcher, &dialogue->link, dialogue->intake.has_ended);
        TRY(capture_writer_tick(dialogue->with.writer));
        if (is_over(dialogue))
            return NULL;
        TRY(check_link(dialogue));
        exchange_bytes(dialogue);
    }
}

/* Should the goodbye not get through, hanging up says the same. */
static void part(struct dialogue *dialogue)
{
    if (dialogue->with.target->pid) {
        link_send(&dialogue->link, CHANNEL_CONTROL, MESSAGE_GOODBYE, (struct bytes){0});
        link_write(&dialogue->link);
    }
    target_disconnect(dialogue->with.target, dialogue->is_unresponsive ? 0 : PARTING_PATIENCE_NS);
}

struct error *dialogue_run(const struct dialogue_setting *setting)
{
    struct target *target = setting->target;
    SCOPED(dialogue)
    struct dialogue dialogue = {.with = *setting, .relay.listener = setting->listener};
    TRY(fetcher_start(setting->result, target_is_remote(target), &dialogue.fetcher));
    intake_open(&dialogue.intake, setting->writer, dialogue.fetcher);
    target_open_link(target, &dialogue.link);

    SCOPED(error) struct error *error = converse(&dialogue);
    part(&dialogue);
    SCOPED(error)
    struct error *write_error = intake_finish(&dialogue.intake, fetcher_finish(dialogue.fetcher));
    return error ? TAKE(error) : TAKE(write_error);
}
