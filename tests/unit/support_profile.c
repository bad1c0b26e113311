#include "support_profile.h"

#include "formats/exporters.h"
#include "formats/table_data.h"
#include "query/arrange.h"
#include "support_test.h"

enum { APP = 1, LIBC, KERNEL };

void start_profile(struct builder *builder)
{
    builder_open(builder);
    builder_module(builder, (struct profile_module){"app", "/bin/app", "", MODULE_FILE,
                                                    .symbols = SYMBOLS_DEBUG_INFO});
    builder_module(builder, (struct profile_module){"libc.so.6", "/lib/libc.so.6", "", MODULE_FILE,
                                                    .symbols = SYMBOLS_TABLE});
    builder_module(builder, (struct profile_module){"vmlinux", "vmlinux", "", MODULE_KERNEL,
                                                    .symbols = SYMBOLS_TABLE});
    struct profile *profile = builder->profile;
    vector_push(&profile->events,
                (struct profile_event){"cpu-clock", UNIT_NANOSECONDS, .period = MS});
    vector_push(&profile->processes, (struct profile_process){10, "app"});
    vector_push(&profile->threads, (struct profile_thread){.tid = 10, .name = "app"});
    profile->run.has_end = true;
}

static uint32_t frame_named(struct builder *builder, uint32_t module, uint32_t caller, char *name)
{
    char *path = strchr(name, '@'), *colon = path ? strchr(path, ':') : NULL;
    uint64_t line = 0;
    if (colon) {
        *path++ = *colon++ = 0;
        assert_true(text_to_u64(colon, &line));
    }
    uint32_t file =
        colon ? builder_file(builder, (struct profile_file){module, .path = path, path}) : 0;
    uint32_t function = builder_function(
        builder, (struct profile_function){name, .module = module, file,
                                           .address = hash_bytes(bytes_of_text(name))});
    return builder_frame(builder, (struct profile_frame){caller, function, file, (uint32_t)line});
}

uint32_t stack_named(struct builder *builder, const char *names)
{
    SCOPED(string_list) string_list calls = {0};
    string_list_split(&calls, names, "|");
    uint32_t stack = 0;
    FOR_EACH (text, &calls) {
        uint32_t module = text_starts_with(*text, "c:")   ? LIBC
                          : text_starts_with(*text, "k:") ? KERNEL
                                                          : APP;
        const char *call = *text + (module == APP ? 0 : 2);
        SCOPED(string_list) string_list frames = {0};
        string_list_split(&frames, call, "~");
        uint32_t frame = 0,
                 location = builder_location(builder, module, hash_bytes(bytes_of_text(call)));
        FOR_EACH (name, &frames)
            frame = frame_named(builder, module, frame, *name);
        builder->profile->locations.items[location].frame = frame;
        stack = text_equal(call, STACK_CUT_NAME) ? builder_marker_stack(builder, call)
                                                 : builder_stack(builder, stack, location);
    }
    return stack;
}

void add_sample(struct builder *builder, const char *names, uint64_t time_ms, uint64_t value_ms)
{
    vector_push(
        &builder->profile->samples,
        (struct profile_sample){time_ms * MS, value_ms * MS, .stack = stack_named(builder, names)});
}

char *folded(const struct builder *builder, struct selection selection)
{
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder->profile, &selection, BY_EVERYTHING));
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    SCOPED(warning_list) warning_list warnings = {0};
    assert_no_error(folded_write(out, &(struct export_source){&view, "result", &warnings}));
    fclose(out);
    return text;
}

char *csv_of(const struct builder *builder, struct selection selection, report_maker *make,
             const char *keys, const char *columns, size_t limit)
{
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder->profile, &selection, BY_EVERYTHING));
    struct question question = {.view = &view};
    struct arrangement arrangement = {.limit = limit};
    assert_no_error(key_list_parse(&question.keys, keys));
    string_list_split(&arrangement.columns, columns, ",");
    SCOPED(table) struct table table = {0};
    assert_no_error(make(&question, &table));
    assert_no_error(table_arrange(&table, &arrangement));
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_write_csv(out, &table, ',');
    fclose(out);
    vector_free(&question.keys);
    string_list_cleanup(&arrangement.columns);
    return text;
}
