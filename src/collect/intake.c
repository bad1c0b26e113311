#include "collect/intake.h"

#include <inttypes.h>

static void on_module(void *context, uint32_t id, const struct module_info *module)
{
    struct intake *intake = context;
    fetcher_note_module(intake->fetcher, id, module);
}

static void on_loss(void *context, uint64_t time_ns, uint32_t cause, uint64_t count)
{
    struct intake *intake = context;
    (void)time_ns;
    if (cause == LOSS_RING_FULL || cause == LOSS_LINK_SLOW)
        intake->lost_samples += count;
}

static void on_end(void *context, uint64_t time_ns, const struct run_end *end)
{
    struct intake *intake = context;
    (void)time_ns, (void)end;
    intake->has_ended = true;
}

void intake_open(struct intake *intake, struct capture_writer *writer, struct fetcher *fetcher)
{
    static const struct stream_listener skimmer = {
        .module = on_module, .loss = on_loss, .end = on_end};
    *intake = (struct intake){writer, fetcher, .decoder = decoder_new(&skimmer, intake)};
}

struct error *intake_take(struct intake *intake, const struct chunk *chunk)
{
    bool starts_epoch = chunk->flags & CHUNK_STARTS_EPOCH;
    intake->received_bytes += CHUNK_HEADER_SIZE + chunk->payload.size;
    TRY(capture_writer_add(intake->writer, chunk->payload, starts_epoch));
    return decoder_feed(intake->decoder, chunk->payload, starts_epoch);
}

uint64_t intake_samples(const struct intake *intake)
{
    return decoder_totals(intake->decoder)->samples;
}

struct error *intake_finish(struct intake *intake, const string_list *warnings)
{
    if (!intake->received_bytes) /* there is no epoch to add to */
        return NULL;
    SCOPED(buffer) struct buffer records = {0}, body = {0};
    SCOPED(heap) char *received = xasprintf("%" PRIu64, intake->received_bytes);
    buffer_string(&body, "received_bytes");
    buffer_string(&body, received);
    record_write(&records, RECORD_PROPERTY, buffer_bytes(&body));
    FOR_EACH (warning, warnings) {
        body.size = 0;
        buffer_string(&body, *warning);
        record_write(&records, RECORD_NOTICE, buffer_bytes(&body));
    }
    TRY(capture_writer_add(intake->writer, buffer_bytes(&records), false));
    return capture_writer_finish(intake->writer, intake->has_ended);
}

void intake_cleanup(struct intake *intake)
{
    decoder_cleanup(&intake->decoder);
}
