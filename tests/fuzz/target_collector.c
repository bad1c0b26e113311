/*
 * What a collector reads from the host and from a program. The parts that start and sample
 * processes are not linked: the definitions here take their place.
 */
#include "fuzz.h"

#include "collector/event_survey.h"
#include "collector/inspection.h"
#include "collector/run.h"
#include "collector/serve.h"
#include "os/file.h"
#include "stream/decoder.h"

#include <sys/socket.h>
#include <unistd.h>

static bool has_run;

static void require_round_trip(const struct request *request)
{
    SCOPED(request) struct request again = {0};
    SCOPED(buffer) struct buffer first = {0}, second = {0};
    request_encode(&first, request);
    struct reader reader = reader_of(buffer_bytes(&first));
    require_success(request_decode(&reader, &again));
    request_encode(&second, &again);
    require(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)), "a request comes back");
}

static void open_recorder(struct recorder *recorder, encoder_sink *sink, void *context)
{
    recorder->encoder = encoder_new("linux", "monotonic", sink, context);
    recorder->tasks = encoder_tasks(recorder->encoder);
    recorder->catalog = catalog_new(recorder->encoder);
}

static void close_recorder(struct recorder *recorder)
{
    if (!recorder->encoder)
        return;
    catalog_free(recorder->catalog);
    encoder_free(recorder->encoder);
}

uint64_t recorder_time(const struct recorder *recorder, uint64_t time_ns)
{
    return time_ns - MIN(time_ns, recorder->start_ns);
}

/* The run has three modules: a file that the host may have uploaded, one that is gone, and none. */
struct error *run_start(struct run *run, const struct run_setting *setting)
{
    SCOPED(heap) char *uploaded = path_join(setting->upload_directory ?: "/", "app");
    const char *const paths[] = {uploaded, "/gone", "//anon"};
    require_round_trip(&run->request);
    open_recorder(&run->recorder, setting->sink, setting->context);
    FOR_EACH_IN_ARRAY (path, paths)
        catalog_module(run->recorder.catalog, &(struct mapped_file){.end = 1, .path = *path});
    FOR_EACH_IN_ARRAY (pipe, run->program.pipes)
        *pipe = descriptor_of(bytes_of_text("output\n"));
    run->state = RUN_SAMPLING;
    has_run = true;
    return NULL;
}

uint64_t run_prepare(struct run *run, poll_list *waits)
{
    (void)run, (void)waits;
    return 0;
}

struct error *run_step(struct run *run)
{
    (void)run;
    return NULL;
}

void run_obey(struct run *run, enum command command, const char *text)
{
    require(run_has_begun(run) && (text || command == COMMAND_STOP),
            "a command has its run and its text");
    run->recorder.paused_since_ns = command == COMMAND_PAUSE;
    if (command_ends_run(command))
        run->state = RUN_ENDED;
}

void run_cleanup(struct run *run)
{
    FOR_EACH_IN_ARRAY (pipe, run->program.pipes)
        fd_cleanup(pipe);
    close_recorder(&run->recorder);
    request_cleanup(&run->request);
}

void program_reserve_standard_fds(void)
{
}

void program_break_output(struct program *program, int standard)
{
    fd_cleanup(&program->pipes[standard]);
}

void inspection_send(struct link *link)
{
    link_send(link, CHANNEL_CONTROL, MESSAGE_FINDINGS, (struct bytes){0});
}

struct error *event_survey(struct buffer *lines)
{
    buffer_print(lines, "cycles hardware\n");
    return NULL;
}

/* Uploads go beside the collector's own file. */
STAND_IN(char *, procfs_real_path, (const char *path))
{
    return path_absolute(path_base_name(path));
}

/* A packet for each chunk, so that the collector does a step of its work after each. */
static int descriptor_of_packets(struct bytes first, struct bytes chunks)
{
    int fds[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, fds) == 0, "a pair is made");
    bool has_room = !first.size || fd_write_all(fds[1], first);
    for (size_t at = 0, next; has_room && at < chunks.size; at = next) {
        next = chunk_find(chunks, at + 1);
        has_room = send(fds[1], chunks.data + at, next - at, 0) > 0;
    }
    close(fds[1]);
    return fds[0];
}

/* The first piece goes before the chunks as it is, which can turn the escapes on. */
static bool run_collector(struct bytes input)
{
    SCOPED(buffer) struct buffer chunks = {0};
    struct reader rest = reader_of(input), first = {0};
    piece_next(&rest, &first);
    chunks_seal(reader_bytes(&rest, rest.left), &chunks);
    SCOPED(fd)
    int in =
        descriptor_of_packets(reader_bytes(&first, MIN(first.left, 4096)), buffer_bytes(&chunks));
    SCOPED(fd) int out = descriptor_of((struct bytes){0});
    has_run = false;
    bool is_served = succeeded(serve(in, out, NULL));
    unsetenv("LD_LIBRARY_PATH");
    SCOPED(string_list) string_list names = {0};
    directory_names(".", &names);
    require(!names.count, "uploads stay in their directory, and go with it");
    return is_served && has_run;
}

/* For a literal that has zeros in it. */
#define ADD(channel, tag, text)                                                                    \
    message_piece_add(input, channel, tag,                                                         \
                      (struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

static void seed_collector(input_list *seeds)
{
    struct buffer *input = input_add(seeds, (struct bytes){0});
    SCOPED(request) struct request request;
    SCOPED(buffer) struct buffer body = {0}, program = {0};
    request_set_defaults(&request);
    request.analysis = xstrdup("hotspots");
    request.event_config = xstrdup("cycles:sa=1000,cpu/event=0x3c,umask=1/");
    string_list_split(&request.arguments, "./app --fast", " ");
    string_list_add(&request.environment, "NAME=value");
    request_encode(&body, &request);
    require_success(file_read(SPECIMEN_PROGRAM, &program));
    piece_add(input, (struct bytes){0});
    ADD(CHANNEL_FILES, MESSAGE_UPLOAD, "\3lib\7\1");
    ADD(CHANNEL_FILES, MESSAGE_UPLOAD, "\15lib/../lib.so\7\0");
    ADD(CHANNEL_FILES, MESSAGE_UPLOAD, "\3app\7\0");
    /* Its headers are enough. */
    message_piece_add(input, CHANNEL_FILES, MESSAGE_FILE_DATA, (struct bytes){program.data, 512});
    ADD(CHANNEL_CONTROL, MESSAGE_INSPECT, "");
    ADD(CHANNEL_CONTROL, MESSAGE_LIST_EVENTS, "");
    message_piece_add(input, CHANNEL_FILES, MESSAGE_START, buffer_bytes(&body));
    ADD(CHANNEL_CONTROL, MESSAGE_WANT_FILE, "\0\0\0\0");
    ADD(CHANNEL_CONTROL, MESSAGE_WANT_FILE, "\0\1\0\0");
    ADD(CHANNEL_CONTROL, MESSAGE_WANT_FILE, "\1\0\2id\2\6/a.dbg\3app");
    ADD(CHANNEL_CONTROL, MESSAGE_CREDIT, "\3\7");
    ADD(CHANNEL_IO, MESSAGE_IO, "\0input\n");
    ADD(CHANNEL_IO, MESSAGE_IO, "\0");
    ADD(CHANNEL_IO, MESSAGE_IO, "\2");
    ADD(CHANNEL_CONTROL, MESSAGE_COMMAND, "\2\4mark");
    ADD(CHANNEL_CONTROL, MESSAGE_COMMAND, "\0\0");
    ADD(CHANNEL_CONTROL, MESSAGE_COMMAND, "\3\0");
    ADD(CHANNEL_CONTROL, MESSAGE_HEARTBEAT, "");
    ADD(CHANNEL_CONTROL, MESSAGE_GOODBYE, "");
}

void annotation_files_make(struct annotation_files *files, bool is_for_other_user)
{
    (void)is_for_other_user;
    *files = (struct annotation_files){ANNOTATION_FILE_COUNT,
                                       {descriptor_of((struct bytes){0}), -1, -1}};
    require(ftruncate(files->fds[ANNOTATION_RING], ANNOTATION_RING_SIZE) == 0, "a ring is made");
}

void annotation_files_cleanup(struct annotation_files *files)
{
    while (files->count)
        fd_cleanup(&files->fds[--files->count]);
}

/* A piece is a record, numbered rightly if its own number is 0; a short one is the writers' counts.
 */
static void annotate(struct sonde_v1_ring *ring, struct reader piece)
{
    if (piece.left < offsetof(struct sonde_v1_record, time_ns)) {
        ring->head += reader_u32(&piece);
        ring->dropped = reader_u8(&piece);
        ring->broken = reader_u8(&piece);
        ring->late = reader_u8(&piece);
        return;
    }
    struct sonde_v1_record *record =
        (struct sonde_v1_record *)(ring + 1) + ring->head % ANNOTATION_CAPACITY;
    memcpy(record, piece.next, MIN(piece.left, sizeof *record));
    record->sequence += ++ring->head;
}

static void hear_interval(void *count, const struct decoded_thread *thread,
                          const struct address_space *kernel, const struct interval *interval)
{
    (void)thread, (void)kernel, (void)interval;
    ++*(size_t *)count;
}

static void decode_chunk(void *decoder, struct bytes records, bool starts_epoch)
{
    require_success(decoder_feed(decoder, records, starts_epoch));
    require(!decoder_totals(decoder)->malformed_records, "a program cannot damage the stream");
}

static bool run_annotations(struct bytes input)
{
    static const struct stream_listener listener = {.interval = hear_interval};
    size_t interval_count = 0;
    SCOPED(decoder) struct decoder *decoder = decoder_new(&listener, &interval_count);
    struct recorder recorder = {0};
    struct annotations annotations = {0};
    open_recorder(&recorder, decode_chunk, decoder);
    struct process *process = tasks_add_process(recorder.tasks, 1, "app", NULL);
    tasks_add_thread(recorder.tasks, process, 1, "app", 0);
    tasks_add_thread(recorder.tasks, process, 2, "ended", 0)->end_ns = 50;
    vector_push(&recorder.ended_tids, 2);
    annotations_open(&annotations, &recorder, false);
    for (struct reader rest = reader_of(input), piece; piece_next(&rest, &piece);) {
        annotate(annotations.ring, piece);
        annotations_look(&annotations);
        for (enum command command; annotations_read(&annotations, &command);)
            recorder.paused_since_ns = command == COMMAND_PAUSE ? 20 : 0;
    }
    annotations_finish(&annotations, 100);
    encoder_flush(recorder.encoder);
    vector_free(&recorder.ended_tids);
    close_recorder(&recorder);
    return interval_count;
}

static void seed_annotations(input_list *seeds)
{
    struct buffer *input = input_add(seeds, (struct bytes){0});
    for (uint32_t kind = SONDE_V1_UNSERVED; kind; kind--) {
        struct sonde_v1_record record = {
            .kind = kind, .tid = 1, .time_ns = 20 - kind, .name = "step"};
        piece_add(input, (struct bytes){(const uint8_t *)&record,
                                        offsetof(struct sonde_v1_record, name) + 5});
    }
    piece_add(input, (struct bytes){(const uint8_t[]){1, 0, 0, 0, 1, 1, 1}, 7});
}

const struct fuzz_target collector_targets[] = {
    {"link-collector", run_collector, seed_collector, 200},
    {"annotations", run_annotations, seed_annotations, 200},
    {0},
};
