/* The host's end of the link, reading what a collector is made to have sent. */
#include "fuzz.h"

#include "collect/dialogue.h"
#include "os/file.h"
#include "stream/request.h"

/* The first piece goes before the chunks as it is, which can turn the escapes on. */
static int descriptor_of_chunks(struct bytes input)
{
    SCOPED(buffer) struct buffer sent = {0};
    struct reader rest = reader_of(input), first = {0};
    piece_next(&rest, &first);
    buffer_append(&sent, reader_bytes(&first, first.left));
    chunks_seal(reader_bytes(&rest, rest.left), &sent);
    return descriptor_of(buffer_bytes(&sent));
}

/* The target is never connected to: its descriptors are files in memory. */
static bool run_host(struct bytes input)
{
    SCOPED(target) struct target *target = NULL;
    SCOPED(capture_writer) struct capture_writer *writer = NULL;
    SCOPED(steering) struct steering steering = {.result_directory = "."};
    require_success(target_new(&(struct target_options){.address = "exec:unused"}, &target));
    require_success(capture_writer_open(CAPTURE_NAME, &writer));
    target->in_fd = descriptor_of_chunks(input);
    target->out_fd = descriptor_of((struct bytes){0});
    target->has_answered = true;
    struct request request;
    request_set_defaults(&request);
    SCOPED(result) struct result *result = result_new(".", "hotspots", "");
    /* One hold in the cache serves every input. */
    json_object_del(result->manifest, "created_ns");
    succeeded(dialogue_run(&(struct dialogue_setting){target, &request, result,
                                                      &(struct uploader){0}, writer, &steering,
                                                      .listener = &(struct collect_listener){0}}));
    return steering.progress.samples;
}

static void seed_host(input_list *seeds)
{
    struct buffer *input = input_add(seeds, (struct bytes){0});
    piece_add(input, (struct bytes){0});
    message_piece_add(input, CHANNEL_CONTROL, MESSAGE_HELLO,
                      (struct bytes){(const uint8_t[]){LINK_VERSION, 1, '1'}, 3});
    message_piece_add(input, CHANNEL_CONTROL, MESSAGE_STARTED, (struct bytes){0});
    message_piece_add(input, CHANNEL_CONTROL, MESSAGE_STATE, bytes_of_text("\1\1"));
    message_piece_add(input, CHANNEL_CONTROL, MESSAGE_CREDIT, bytes_of_text("\3\7"));
    message_piece_add(input, CHANNEL_IO, MESSAGE_IO, bytes_of_text("\1output\n"));
    specimen_capture(input, "hotspots");
    message_piece_add(input, CHANNEL_FILES, MESSAGE_FILE_DATA, bytes_of_text("\177ELF"));
    message_piece_add(input, CHANNEL_FILES, MESSAGE_FILE_END, bytes_of_text("\3app\4gone"));
    message_piece_add(input, CHANNEL_IO, MESSAGE_IO_ENDED, (struct bytes){0});
}

const struct fuzz_target link_targets[] = {
    {"link-host", run_host, seed_host, 60},
    {0},
};
