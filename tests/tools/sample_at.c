/*
 * sample_at BINARY CAPTURE <ADDRESSES: writes a capture with one sample at each hex address of the
 * binary, so that reports can be tested for a CPU that nothing here can profile.
 */
#include "capture/writer.h"
#include "image/image.h"
#include "stream/encoder.h"

#include <stdio.h>

#define LOAD_BIAS UINT64_C(0x40000000)

static void check(struct error *error)
{
    if (error) {
        fprintf(stderr, "sample_at: %s\n", error->message);
        exit(1);
    }
}

static void store(void *writer, struct bytes records, bool starts_epoch)
{
    check(capture_writer_add(writer, records, starts_epoch));
}

static void map_image(struct encoder *encoder, struct process *process, const struct image *image)
{
    struct module_info module = {
        .arch = image->arch->id, .path = xstrdup(image->path), .identity = image->build_id};
    FOR_EACH (segment, &image->segments)
        vector_push(&module.segments, *segment);
    uint32_t id = encoder_add_module(encoder, &module);
    FOR_EACH (segment, &image->segments)
        address_space_insert(&process->space,
                             (struct mapping){.start = LOAD_BIAS + segment->elf_addr,
                                              .end = LOAD_BIAS + segment->elf_addr + segment->size,
                                              .file_offset = segment->file_offset,
                                              .module = id});
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    SCOPED(image) struct image *image = NULL;
    SCOPED(capture_writer) struct capture_writer *writer = NULL;
    check(image_open(arguments[1], &image));
    check(capture_writer_open(arguments[2], &writer));
    SCOPED(encoder) struct encoder *encoder = encoder_new("linux", "monotonic", store, writer);
    encoder_property(encoder, "analysis", "hotspots");
    encoder_property(encoder, "arch", image->arch->name);
    encoder_add_event(encoder, &(struct event_info){"cpu-clock", UNIT_NANOSECONDS, 0, NS_PER_MS});
    struct process *process = tasks_add_process(encoder_tasks(encoder), 1, "program", NULL);
    struct thread *thread = tasks_add_thread(encoder_tasks(encoder), process, 1, "program", 0);
    map_image(encoder, process, image);
    struct event_value period = {0, NS_PER_MS};
    uint64_t time_ns = 0;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        uint64_t pc = LOAD_BIAS + strtoull(line, NULL, 16);
        encoder_sample(encoder, thread,
                       &(struct sample){time_ns += NS_PER_MS, CPU_UNKNOWN, &period, 1,
                                        .stack.user = {&pc, 1}});
    }
    encoder_end_run(encoder, time_ns, &(struct run_end){0});
    check(capture_writer_flush(writer));
    return 0;
}
