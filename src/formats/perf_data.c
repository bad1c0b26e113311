#include "formats/perf_data.h"

#include "base/io.h"
#include "capture/writer.h"
#include "formats/perf_data_facts.h"
#include "formats/perf_data_host.h"
#include "result/result.h"

#define EPOCH_NS (10 * NS_PER_SECOND)

struct conversion {
    struct perf_survey *survey;
    struct capture_writer *writer;
    struct error *error; /* the first failure to write, or limit that was passed */
    struct encoder *encoder;
    struct perf_tasks tasks;
    struct perf_modules modules;
    struct perf_stacks stacks;
    event_value_list values;
    uint64_t now_ns, epoch_start_ns;
};

static void conversion_cleanup(struct conversion *conversion)
{
    perf_tasks_cleanup(&conversion->tasks);
    perf_modules_cleanup(&conversion->modules);
    perf_stacks_cleanup(&conversion->stacks);
    vector_free(&conversion->values);
    encoder_cleanup(&conversion->encoder);
    capture_writer_cleanup(&conversion->writer);
    error_free(conversion->error);
}

static void write_records(void *context, struct bytes records, bool starts_epoch)
{
    struct conversion *conversion = context;
    if (!conversion->error)
        conversion->error = capture_writer_add(conversion->writer, records, starts_epoch);
}

/* Gives the time since the start of the run. What the recorder made up at the start has 0. */
static uint64_t reach_time(struct conversion *conversion, uint64_t time_ns)
{
    const struct perf_survey *survey = conversion->survey;
    if (!time_ns)
        return 0;
    /* The first record is at 1, since a start or an end at 0 is an unknown one. */
    uint64_t now_ns = MIN(MAX(time_ns, survey->first_ns), survey->last_ns) - survey->first_ns + 1;
    conversion->now_ns = MAX(conversion->now_ns, now_ns);
    if (conversion->now_ns - conversion->epoch_start_ns >= EPOCH_NS) {
        conversion->epoch_start_ns = conversion->now_ns;
        perf_tasks_settle(&conversion->tasks, conversion->now_ns, false);
        encoder_end_epoch(conversion->encoder, conversion->now_ns);
    }
    return now_ns;
}

static void convert_sample(struct conversion *conversion, struct perf_record record)
{
    struct perf_events *events = &conversion->survey->events;
    struct perf_sample read;
    if (!perf_sample_read(events, record.body, &read))
        return;
    perf_sample_values(events, &read, &conversion->values);
    size_t count = 0;
    FOR_EACH (value, &conversion->values)
        if (events->list.items[value->event].samples)
            conversion->values.items[count++] =
                (struct event_value){events->list.items[value->event].stream_id, value->value};
    if (!count)
        return;
    uint64_t time_ns = reach_time(conversion, read.origin.time_ns);
    struct thread *thread = perf_tasks_thread(&conversion->tasks, read.origin.pid, read.origin.tid);
    struct stack stack =
        perf_stack_of(&conversion->stacks, &read, record.misc & MISC_MODE_MASK, thread->process);
    perf_modules_reach_kernel(&conversion->modules, stack.kernel);
    encoder_sample(
        conversion->encoder, thread,
        &(struct sample){time_ns, read.origin.cpu, conversion->values.items, count, stack});
    if (conversion->survey->has_switches && perf_event_is_switch(read.origin.event))
        perf_tasks_note_switch(&conversion->tasks, thread, time_ns, stack);
}

static void convert_record(void *context, struct perf_record record)
{
    struct conversion *conversion = context;
    if (!conversion->error)
        conversion->error =
            perf_tasks_check_limits(&conversion->tasks, conversion->survey->file.whole.size);
    if (conversion->error)
        return;
    if (record.type == PERF_SAMPLE) {
        convert_sample(conversion, record);
        return;
    }
    struct perf_origin origin = perf_origin_take(&conversion->survey->events, &record.body);
    origin.time_ns = reach_time(conversion, origin.time_ns);
    if (record.type == PERF_MMAP || record.type == PERF_MMAP2 || record.type == PERF_KSYMBOL)
        perf_modules_read(&conversion->modules, &conversion->tasks, record);
    else
        perf_tasks_read(&conversion->tasks, record, &origin);
}

static void order_record(void *context, struct perf_record record)
{
    uint64_t time_ns;
    struct perf_survey *survey = context;
    if (perf_survey_place(survey, record, &time_ns))
        perf_order_add(&survey->order, time_ns, record);
}

static void finish(struct conversion *conversion)
{
    perf_tasks_settle(&conversion->tasks, conversion->now_ns, true);
    perf_modules_complete(&conversion->modules);
    perf_facts_state_last(&conversion->stacks, conversion->encoder);
    if (conversion->tasks.has_lost_switches)
        encoder_notice(conversion->encoder,
                       "switch records may be among the lost, so the waits that were under way at "
                       "each loss are left out; record with larger buffers (perf record -m)");
    bool is_partial = perf_survey_is_partial(conversion->survey);
    encoder_end_run(conversion->encoder, conversion->now_ns,
                    &(struct run_end){.reason = is_partial ? END_BROKEN : END_STOPPED});
}

bool perf_data_recognize(struct bytes bytes)
{
    static const char *const magics[] = {"PERFILE2", "2ELIFREP", "PERFFILE"};
    bytes.size = MIN(bytes.size, 8);
    FOR_EACH_IN_ARRAY (magic, magics)
        if (bytes_equal(bytes, bytes_of_text(*magic)))
            return true;
    return false;
}

struct error *perf_data_unpack(struct bytes bytes, const char *directory)
{
    SCOPED(perf_survey) struct perf_survey survey = {0};
    TRY(perf_survey_make(bytes, &survey));
    SCOPED(conversion) struct conversion conversion = {&survey, .stacks.survey = &survey};
    SCOPED(heap) char *path = path_join(directory, CAPTURE_NAME);
    TRY(capture_writer_open(path, &conversion.writer));
    conversion.encoder = encoder_new("linux", "perf", write_records, &conversion);
    conversion.tasks.encoder = conversion.modules.encoder = conversion.encoder;
    conversion.modules.survey = &survey;
    perf_facts_state(&survey, conversion.encoder);
    perf_order_start(&survey.order, convert_record, &conversion);
    TRY(perf_file_walk(&survey.file, order_record, &survey, &survey.unreadable_bytes));
    perf_order_finish(&survey.order);
    finish(&conversion);
    TRY(TAKE(conversion.error));
    return capture_writer_finish(conversion.writer, true);
}
