#include "stream/request.h"

#include "base/io.h"

#define AT(field) offsetof(struct request, field)

static const size_t numbers[] = {
    AT(interval_ns),     AT(collects_stacks), AT(stack_size),      AT(filters_stacks),
    AT(epoch_ns),        AT(kept_epochs),     AT(link_timeout_ns), AT(runs_upload),
    AT(forwards_io),     AT(sampler),         AT(duration_ns),     AT(starts_paused),
    AT(resume_after_ns), AT(target_pid),      AT(watches_system),  AT(waits_for_process),
    AT(skips_children),  AT(sampling_mode),
};
static const size_t texts[] = {AT(analysis),      AT(working_directory), AT(target_process),
                               AT(target_cgroup), AT(cpu_mask),          AT(run_as),
                               AT(event_config)};
static const size_t lists[] = {AT(arguments), AT(environment)};

static void *field(const struct request *request, size_t offset)
{
    return (char *)request + offset;
}

void request_set_defaults(struct request *request)
{
    *request = (struct request){.interval_ns = NS_PER_MS,
                                .collects_stacks = true,
                                .filters_stacks = true,
                                .epoch_ns = 10 * NS_PER_SECOND,
                                .link_timeout_ns = 30 * NS_PER_SECOND};
}

void request_encode(struct buffer *out, const struct request *request)
{
    FOR_EACH_IN_ARRAY (offset, numbers)
        buffer_varint(out, *(uint64_t *)field(request, *offset));
    FOR_EACH_IN_ARRAY (offset, texts)
        buffer_string(out, *(char **)field(request, *offset));
    FOR_EACH_IN_ARRAY (offset, lists) {
        const string_list *list = field(request, *offset);
        buffer_varint(out, list->count);
        FOR_EACH (item, list)
            buffer_string(out, *item);
    }
}

struct error *request_decode(struct reader *in, struct request *request)
{
    request_cleanup(request);
    FOR_EACH_IN_ARRAY (offset, numbers)
        *(uint64_t *)field(request, *offset) = reader_varint(in);
    FOR_EACH_IN_ARRAY (offset, texts) {
        char *text = reader_string(in);
        text_replace(field(request, *offset), *text ? text : NULL);
        free(text);
    }
    FOR_EACH_IN_ARRAY (offset, lists)
        for (size_t left = reader_count(in); left; left--)
            string_list_take(field(request, *offset), reader_string(in));
    if (!request->analysis || !request->interval_ns || request->stack_size > STACK_SIZE_MAX)
        reader_fail(in);
    return reader_check(in, "request");
}

void request_cleanup(struct request *request)
{
    FOR_EACH_IN_ARRAY (offset, texts)
        text_replace(field(request, *offset), NULL);
    FOR_EACH_IN_ARRAY (offset, lists)
        string_list_cleanup(field(request, *offset));
}
