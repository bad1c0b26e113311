/* Each end of the link, reading what the other is made to have sent. */
#include "fuzz.h"

#include "collect/dialogue.h"
#include "collector/upload.h"
#include "os/file.h"
#include "stream/request.h"

#include <sys/mman.h>
#include <unistd.h>

static int descriptor_of(struct bytes bytes)
{
    int fd = memfd_create("link", MFD_CLOEXEC);
    require(fd >= 0 && fd_write_all(fd, bytes) && lseek(fd, 0, SEEK_SET) == 0, "a file is made");
    return fd;
}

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

static void add_message(struct buffer *input, enum channel channel, enum message_tag tag,
                        struct bytes body)
{
    SCOPED(buffer) struct buffer record = {0};
    record_write(&record, tag, body);
    chunk_piece_add(input, channel, false, buffer_bytes(&record));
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
    add_message(input, CHANNEL_CONTROL, MESSAGE_HELLO,
                (struct bytes){(const uint8_t[]){LINK_VERSION, 1, '1'}, 3});
    add_message(input, CHANNEL_CONTROL, MESSAGE_STARTED, (struct bytes){0});
    add_message(input, CHANNEL_CONTROL, MESSAGE_STATE, bytes_of_text("\1\1"));
    add_message(input, CHANNEL_CONTROL, MESSAGE_CREDIT, bytes_of_text("\3\7"));
    add_message(input, CHANNEL_IO, MESSAGE_IO, bytes_of_text("\1output\n"));
    specimen_capture(input, "hotspots");
    add_message(input, CHANNEL_FILES, MESSAGE_FILE_DATA, bytes_of_text("\177ELF"));
    add_message(input, CHANNEL_FILES, MESSAGE_FILE_END, bytes_of_text("\3app\4gone"));
    add_message(input, CHANNEL_IO, MESSAGE_IO_ENDED, (struct bytes){0});
}

/* A request is read and written again, but never carried out. */
static struct error *take_request(struct reader *body, bool *has_request)
{
    SCOPED(request) struct request request = {0}, again = {0};
    SCOPED(buffer) struct buffer first = {0}, second = {0};
    TRY(request_decode(body, &request));
    request_encode(&first, &request);
    struct reader reader = reader_of(buffer_bytes(&first));
    require_success(request_decode(&reader, &again));
    request_encode(&second, &again);
    require(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)), "a request comes back");
    *has_request = true;
    return NULL;
}

static struct error *take_requests(struct link *link, struct upload *upload, bool *has_request)
{
    while (!link->is_closed) {
        struct chunk chunk;
        bool found;
        TRY(link_next(link, &chunk, &found));
        if (!found)
            link_read(link);
        struct reader payload = reader_of(found ? chunk.payload : (struct bytes){0});
        for (struct record message; record_next(&payload, &message);) {
            struct reader *body = &message.body;
            if (message.tag == MESSAGE_START)
                TRY(take_request(body, has_request));
            else if (message.tag == MESSAGE_UPLOAD)
                TRY(upload_begin(upload, body));
            else if (message.tag == MESSAGE_FILE_DATA)
                TRY(upload_write(upload, reader_bytes(body, body->left)));
            else if (message.tag == MESSAGE_CREDIT)
                link_take_credit(link, body);
        }
    }
    return NULL;
}

static bool run_collector(struct bytes input)
{
    SCOPED(fd) int fd = descriptor_of_chunks(input);
    SCOPED(heap) char *directory = path_absolute("upload");
    SCOPED(link) struct link link;
    struct upload upload = {.directory = directory};
    bool has_request = false;
    require_success(directory_make_all(directory));
    link_open(&link, fd, fd);
    succeeded(take_requests(&link, &upload, &has_request));
    succeeded(upload_finish(&upload));
    unsetenv("LD_LIBRARY_PATH");
    SCOPED(string_list) string_list names = {0};
    directory_names(".", &names);
    require(names.count == 1, "uploads stay in their directory");
    return has_request;
}

static void seed_collector(input_list *seeds)
{
    struct buffer *input = input_add(seeds, (struct bytes){0});
    SCOPED(request) struct request request;
    SCOPED(buffer) struct buffer body = {0};
    request_set_defaults(&request);
    request.analysis = xstrdup("hotspots");
    request.event_config = xstrdup("cycles:sa=1000,cpu/event=0x3c,umask=1/");
    string_list_split(&request.arguments, "./app --fast", " ");
    string_list_add(&request.environment, "NAME=value");
    request_encode(&body, &request);
    piece_add(input, (struct bytes){0});
    add_message(input, CHANNEL_FILES, MESSAGE_UPLOAD, bytes_of_text("\3lib\7\1"));
    add_message(input, CHANNEL_FILES, MESSAGE_UPLOAD,
                (struct bytes){(const uint8_t *)"\15lib/../lib.so\7", 16});
    add_message(input, CHANNEL_FILES, MESSAGE_FILE_DATA, bytes_of_text("contents"));
    add_message(input, CHANNEL_CONTROL, MESSAGE_CREDIT, bytes_of_text("\2\7"));
    add_message(input, CHANNEL_FILES, MESSAGE_START, buffer_bytes(&body));
}

const struct fuzz_target link_targets[] = {
    {"link-host", run_host, seed_host, 60},
    {"link-collector", run_collector, seed_collector, 200},
    {0},
};
