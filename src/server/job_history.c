#include "server/job_history.h"

enum { OUTPUT_LIMIT = 128 << 10, POINT_LIMIT = 600, LONGEST_CHARACTER = 4 };

void job_history_trim(struct job_history *history)
{
    if (history->output.size <= OUTPUT_LIMIT)
        return;
    size_t excess = history->output.size - OUTPUT_LIMIT;
    buffer_consume(&history->output, excess);
    history->dropped_bytes += excess;
}

/* The times are totals, so a point can go without changing the area under the graph. */
static void thin_out(struct job_history *history)
{
    history->points.count /= 2;
    for (size_t i = 0; i < history->points.count; i++)
        history->points.items[i] = history->points.items[2 * i + 1];
    history->spacing = 2 * vector_last(&history->points)->elapsed_time / POINT_LIMIT;
}

void job_history_add_progress(struct job_history *history, const json_t *progress)
{
    struct cpu_point point = {json_number_value(json_object_get(progress, "elapsed_time")),
                              json_number_value(json_object_get(progress, "cpu_time")),
                              json_is_true(json_object_get(progress, "is_paused")),
                              json_integer_value(json_object_get(progress, "samples"))};
    double last_time = history->points.count ? vector_last(&history->points)->elapsed_time : 0;
    if (point.elapsed_time <= last_time + history->spacing)
        return;
    vector_push(&history->points, point);
    if (history->points.count == POINT_LIMIT)
        thin_out(history);
}

/* Leaves out a last character that may be incomplete: it comes with the next piece. */
static size_t whole_characters(struct bytes bytes)
{
    for (size_t back = 1; back < LONGEST_CHARACTER && back <= bytes.size; back++) {
        uint8_t byte = bytes.data[bytes.size - back];
        size_t needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        if ((byte & 0xc0) != 0x80)
            return needed > back ? bytes.size - back : bytes.size;
    }
    return bytes.size;
}

static void describe_output(const struct job_history *history, uint64_t from, bool is_whole,
                            json_t *object)
{
    size_t end = is_whole ? history->output.size : whole_characters(buffer_bytes(&history->output));
    size_t start = MIN(from - MIN(from, history->dropped_bytes), end);
    SCOPED(buffer) struct buffer text = {0};
    for (size_t at = start; at < end; at++)
        if (history->output.data[at])
            buffer_u8(&text, history->output.data[at]);
    json_object_set_new(object, "output", json_text(buffer_text(&text)));
    json_object_set_new(object, "output_start",
                        json_integer((json_int_t)history->dropped_bytes + (json_int_t)start));
    json_object_set_new(object, "output_end",
                        json_integer((json_int_t)history->dropped_bytes + (json_int_t)end));
}

void job_history_describe(const struct job_history *history, uint64_t output_from, bool is_whole,
                          json_t *object)
{
    json_t *points = json_array(), *marks = json_array();
    FOR_EACH (point, &history->points)
        json_array_append_new(points, json_pack("[f, f, b, I]", point->elapsed_time,
                                                point->cpu_time, point->is_paused, point->samples));
    FOR_EACH (time, &history->marks)
        json_array_append_new(marks, json_real(*time));
    json_object_set_new(object, "cpu", points);
    json_object_set_new(object, "marks", marks);
    describe_output(history, output_from, is_whole, object);
}

void job_history_cleanup(struct job_history *history)
{
    buffer_cleanup(&history->output);
    vector_free(&history->points);
    vector_free(&history->marks);
}
