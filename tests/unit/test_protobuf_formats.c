#include "capture/unpack.h"
#include "formats/exporters.h"
#include "formats/pprof.h"
#include "formats/protobuf.h"
#include "support_profile.h"
#include "support_scratch.h"
#include "support_test.h"

static void export_to(struct buffer *bytes, const struct builder *builder, export_writer *write)
{
    struct selection selection = {0};
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder->profile, &selection, BY_EVERYTHING));
    SCOPED(warning_list) warning_list warnings = {0};
    FILE *out = open_memstream((char **)&bytes->data, &bytes->size);
    assert_no_error(write(out, &(struct export_source){&view, "result", &warnings}));
    fclose(out);
}

static struct bytes field_of(struct bytes message, uint32_t number)
{
    struct reader reader = reader_of(message);
    for (struct protobuf_field field; protobuf_next(&reader, &field);)
        if (field.number == number)
            return field.bytes;
    return (struct bytes){0};
}

TEST(nested_messages_get_lengths_of_any_size)
{
    SCOPED(buffer) struct buffer out = {0};
    size_t outer = protobuf_begin(&out, 1), inner = protobuf_begin(&out, 300);
    for (int i = 0; i < 100; i++)
        protobuf_put_number(&out, 2, 150);
    protobuf_end(&out, inner);
    protobuf_end(&out, outer);
    assert_memory_equal(out.data, "\x0a\xb0\x02\xe2\x12\xac\x02\x10\x96\x01", 10);
    assert_int_equal(field_of(field_of(buffer_bytes(&out), 1), 300).size, 300);
    uint64_t numbers[1];
    assert_false(protobuf_numbers((struct bytes){out.data, out.size - 1}, numbers, 1));
}

TEST(slices_that_cross_get_a_track_each)
{
    enum { TIME = 8, TRACK_EVENT = 11, TYPE = 9, TRACK = 11, BEGIN = 1 };
    static const struct profile_interval intervals[] = {
        {INTERVAL_FRAME, NO_THREAD, .start_ns = 0, 10, .name = ""},
        {INTERVAL_FRAME, NO_THREAD, .start_ns = 5, 10, .name = ""},
        {INTERVAL_FRAME, NO_THREAD, .start_ns = 10, 2, .name = ""},
        {INTERVAL_PAUSE, NO_THREAD, .start_ns = 20, 3, .name = ""},
    };
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    FOR_EACH_IN_ARRAY (interval, intervals)
        vector_push(&builder.profile->intervals, *interval);
    SCOPED(buffer) struct buffer trace = {0}, events = {0};
    export_to(&trace, &builder, perfetto_write);
    struct reader reader = reader_of(buffer_bytes(&trace));
    for (struct protobuf_field packet; protobuf_next(&reader, &packet);) {
        uint64_t outer[TIME + 1], event[TRACK + 1];
        assert_true(protobuf_numbers(packet.bytes, outer, COUNT_OF(outer)));
        assert_true(protobuf_numbers(field_of(packet.bytes, TRACK_EVENT), event, COUNT_OF(event)));
        if (event[TYPE])
            buffer_printf(&events, "%d%c%d ", (int)event[TRACK], event[TYPE] == BEGIN ? '<' : '>',
                          (int)outer[TIME]);
    }
    assert_string_equal(buffer_text(&events), "1<20 1>23 2<0 3<5 2>10 2<10 2>12 3>15 ");
}

TEST(a_pprof_file_with_any_byte_changed_is_read_or_refused)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "main@a.c:3|work@a.c:9~mix@a.h:2|c:read", 1, 1);
    SCOPED(buffer) struct buffer packed = {0}, file = {0};
    export_to(&packed, &builder, pprof_write);
    assert_true(unpack_gzip(buffer_bytes(&packed), &file));
    assert_true(pprof_recognize(buffer_bytes(&file)));
    /* Saving fails, which spares the disk and shows that all before it went well. */
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        SCOPED(error) struct error *error = pprof_unpack(buffer_bytes(&file), "absent");
        assert_non_null(error);
        refused += !strstr(error->message, "absent");
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    assert_in_range(refused, file.size, 7 * file.size);
}

RUN_TESTS(cmocka_unit_test(nested_messages_get_lengths_of_any_size),
          cmocka_unit_test(slices_that_cross_get_a_track_each),
          SCRATCH_TEST(a_pprof_file_with_any_byte_changed_is_read_or_refused))
