#include "target/question.h"

#include "base/version.h"
#include "os/terminal.h"
#include "os/wait.h"

#include <inttypes.h>

enum { SILENCE_LIMIT_SECONDS = 30 };

struct inquiry {
    struct target *target;
    struct link link;
    enum message_tag answer_tag;
    struct buffer *answer;
    bool is_greeted, is_answered;
};

static void inquiry_cleanup(struct inquiry *inquiry)
{
    link_cleanup(&inquiry->link);
}

struct error *target_take_hello(const struct target *target, struct record *message)
{
    uint64_t version = reader_varint(&message->body);
    SCOPED(heap) char *release = target_quote(reader_blob(&message->body));
    if (message->tag != MESSAGE_HELLO || message->body.failed)
        return error_new("what answers on %s is not Sonde's collector", target->name);
    if (version != LINK_VERSION)
        return error_new("the collector on %s is release %s with link version %" PRIu64
                         ", but this is sonde " SONDE_VERSION " with link version %d; remove it "
                         "there, and it will be replaced",
                         target->name, release, version, LINK_VERSION);
    return NULL;
}

static struct error *take_message(struct inquiry *inquiry, struct record *message)
{
    if (!inquiry->is_greeted) {
        inquiry->is_greeted = true;
        return target_take_hello(inquiry->target, message);
    }
    if (message->tag == MESSAGE_FAILED) {
        SCOPED(heap) char *text = target_quote(reader_blob(&message->body));
        return error_new("on %s: %s", inquiry->target->name, text);
    }
    if (message->tag == inquiry->answer_tag && !inquiry->is_answered) {
        buffer_append(inquiry->answer, reader_bytes(&message->body, message->body.left));
        inquiry->is_answered = true;
    }
    return NULL;
}

static struct error *take_chunks(struct inquiry *inquiry)
{
    for (;;) {
        struct chunk chunk;
        bool found;
        TRY(link_next(&inquiry->link, &chunk, &found));
        if (!found)
            return NULL;
        struct reader payload = reader_of(chunk.payload);
        for (struct record message; record_next(&payload, &message);)
            TRY(take_message(inquiry, &message));
    }
}

static struct error *await_answer(struct inquiry *inquiry)
{
    struct target *target = inquiry->target;
    struct link *link = &inquiry->link;
    for (int interrupts_before = interrupt_count();;) {
        TRY(take_chunks(inquiry));
        if (inquiry->is_answered)
            return NULL;
        if (link->is_closed)
            return target_explain_loss(target);
        if (interrupt_count() != interrupts_before)
            return error_new("interrupted while waiting for %s", target->name);
        if (link_silence_ns(link) > SILENCE_LIMIT_SECONDS * NS_PER_SECOND)
            return error_new("%s has been silent for %d s; check the target and the network",
                             target->name, SILENCE_LIMIT_SECONDS);
        link_write(link);
        SCOPED(vector) wait_list waits = {0};
        wait_list_add(&waits, link->in_fd, READY_TO_READ);
        wait_list_add(&waits, target->diagnostics_fd, READY_TO_READ);
        wait_for_any(&waits, 200 * NS_PER_MS);
        target_read_diagnostics(target);
        link_read(link);
    }
}

struct error *target_ask(struct target *target, enum message_tag question,
                         enum message_tag answer_tag, struct buffer *answer)
{
    TRY(target_start_collector(target));
    SCOPED(inquiry)
    struct inquiry inquiry = {.target = target, .answer_tag = answer_tag, .answer = answer};
    target_open_link(target, &inquiry.link);
    link_send(&inquiry.link, CHANNEL_CONTROL, question, (struct bytes){0});
    TRY(await_answer(&inquiry));
    link_send(&inquiry.link, CHANNEL_CONTROL, MESSAGE_GOODBYE, (struct bytes){0});
    link_write(&inquiry.link);
    target_disconnect(target, 5 * NS_PER_SECOND);
    return NULL;
}
