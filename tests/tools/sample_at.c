/*
 * sample_at BINARY CAPTURE <ADDRESSES: writes a capture with one sample at each hex address of the
 * binary, so that reports can be tested for a CPU that nothing here can profile. A relocatable
 * file is loaded as a kernel driver, with .text at its start.
 *
 * For other events than a clock, the input may also have these lines:
 *   property KEY VALUE
 *   event NAME UNIT FLAGS PERIOD
 *   ADDRESS EVENT VALUE CPU
 *   count EVENT VALUE ENABLED RUNNING
 */
#include "base/text.h"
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

static void map_driver(struct encoder *encoder, const struct image *image)
{
    enum { SECTION_ROOM = 0x10000 };
    struct module_info module = {.kind = MODULE_DRIVER,
                                 .path = xstrdup(path_base_name(image->path)),
                                 .identity = image->build_id};
    vector_push(&module.anchors, (struct anchor){xstrdup(""), LOAD_BIAS});
    vector_push(&module.anchors, (struct anchor){xstrdup(".text"), LOAD_BIAS});
    vector_push(&module.anchors,
                (struct anchor){xstrdup(".text.unlikely"), LOAD_BIAS + SECTION_ROOM});
    address_space_insert(&encoder_tasks(encoder)->kernel.space,
                         (struct mapping){.start = LOAD_BIAS,
                                          .end = LOAD_BIAS + SECTION_ROOM + SECTION_ROOM,
                                          .module = encoder_add_module(encoder, &module)});
}

struct script {
    struct encoder *encoder;
    struct thread *thread;
    bool is_kernel, has_events;
    uint64_t time_ns;
};

static uint64_t next_number(char **rest, uint64_t fallback)
{
    return *rest ? strtoull(strsep(rest, " "), NULL, 10) : fallback;
}

static void play_sample(struct script *script, const char *address, char *rest)
{
    if (!script->has_events)
        encoder_add_event(script->encoder,
                          &(struct event_info){"cpu-clock", UNIT_NANOSECONDS, 0, NS_PER_MS});
    script->has_events = true;
    uint64_t pc = LOAD_BIAS + strtoull(address, NULL, 16);
    struct event_value value = {.event = (uint32_t)next_number(&rest, 0)};
    value.value = next_number(&rest, NS_PER_MS);
    struct sample sample = {script->time_ns += NS_PER_MS, (uint32_t)next_number(&rest, CPU_UNKNOWN),
                            &value, .value_count = 1};
    *(script->is_kernel ? &sample.stack.kernel : &sample.stack.user) = (struct chain){&pc, 1};
    encoder_sample(script->encoder, script->thread, &sample);
}

static void play_line(struct script *script, char *rest)
{
    const char *word = strsep(&rest, " ");
    if (text_equal(word, "property")) {
        const char *key = strsep(&rest, " ");
        encoder_property(script->encoder, key, rest);
    } else if (text_equal(word, "event")) {
        struct event_info event = {.name = strsep(&rest, " ")};
        event.unit = (uint32_t)next_number(&rest, 0);
        event.flags = (uint32_t)next_number(&rest, 0);
        event.period = next_number(&rest, 0);
        encoder_add_event(script->encoder, &event);
        script->has_events = true;
    } else if (text_equal(word, "count")) {
        struct event_count count = {.event = (uint32_t)next_number(&rest, 0)};
        count.value = next_number(&rest, 0);
        count.enabled_ns = next_number(&rest, 0);
        count.running_ns = next_number(&rest, 0);
        encoder_count(script->encoder, script->time_ns, &count);
    } else {
        play_sample(script, word, rest);
    }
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
    struct process *process = tasks_add_process(encoder_tasks(encoder), 1, "program", NULL);
    struct thread *thread = tasks_add_thread(encoder_tasks(encoder), process, 1, "program", 0);
    if (image->is_relocatable)
        map_driver(encoder, image);
    else
        map_image(encoder, process, image);
    struct script script = {encoder, thread, .is_kernel = image->is_relocatable};
    for (char line[256]; fgets(line, sizeof line, stdin);)
        play_line(&script, text_trim(line));
    encoder_end_run(encoder, script.time_ns, &(struct run_end){0});
    check(capture_writer_flush(writer));
    return 0;
}
