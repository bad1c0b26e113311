#include "profile/schema.h"

#define TYPE_OF(member)                                                                            \
    _Generic(member, const char * : COLUMN_TEXT, struct bytes : COLUMN_BLOB, default : COLUMN_NUMBER)
#define NAMED(name, member)                                                                        \
    {                                                                                              \
        name, TYPE_OF(((ROW *)0)->member), offsetof(ROW, member), sizeof(((ROW *)0)->member)       \
    }
#define COLUMN(member) NAMED(#member, member)

/* A column's name is stored: to rename a member, keep the old name through NAMED. */
#define ROW struct profile_property
static const struct column_schema property_columns[] = {COLUMN(key), COLUMN(value), {0}};
#undef ROW
#define ROW struct profile_notice
static const struct column_schema notice_columns[] = {COLUMN(text), {0}};
#undef ROW
#define ROW struct profile_event
static const struct column_schema event_columns[] = {
    COLUMN(name),    COLUMN(unit),       COLUMN(flags),      COLUMN(period),
    COLUMN(counted), COLUMN(enabled_ns), COLUMN(running_ns), {0}};
#undef ROW
#define ROW struct profile_module
static const struct column_schema module_columns[] = {
    COLUMN(name), COLUMN(path),    COLUMN(identity),        COLUMN(kind),
    COLUMN(arch), COLUMN(symbols), COLUMN(guessed_samples), {0}};
#undef ROW
#define ROW struct profile_attempt
static const struct column_schema attempt_columns[] = {
    COLUMN(module), COLUMN(kind), COLUMN(path), COLUMN(verdict), {0}};
#undef ROW
#define ROW struct profile_file
static const struct column_schema file_columns[] = {
    COLUMN(module),   COLUMN(state),       COLUMN(path),       COLUMN(found_path),
    COLUMN(checksum), COLUMN(packed_text), COLUMN(is_foreign), {0}};
#undef ROW
#define ROW struct profile_function
static const struct column_schema function_columns[] = {
    COLUMN(name), COLUMN(kind), COLUMN(module), COLUMN(file), COLUMN(line), COLUMN(address), {0}};
#undef ROW
#define ROW struct profile_frame
static const struct column_schema frame_columns[] = {
    COLUMN(caller), COLUMN(function), COLUMN(file), COLUMN(line), {0}};
#undef ROW
#define ROW struct profile_location
static const struct column_schema location_columns[] = {
    COLUMN(module), COLUMN(frame), COLUMN(offset), COLUMN(address), {0}};
#undef ROW
#define ROW struct profile_stack
static const struct column_schema stack_columns[] = {COLUMN(caller), COLUMN(location), {0}};
#undef ROW
#define ROW struct profile_routine
static const struct column_schema routine_columns[] = {
    COLUMN(module), COLUMN(is_thumb), COLUMN(address), COLUMN(size), COLUMN(code_offset), {0}};
#undef ROW
#define ROW struct profile_code_line
static const struct column_schema code_line_columns[] = {
    COLUMN(module), COLUMN(file), COLUMN(line), COLUMN(address), {0}};
#undef ROW
#define ROW struct profile_reference
static const struct column_schema reference_columns[] = {
    COLUMN(module), COLUMN(address), COLUMN(name), {0}};
#undef ROW
#define ROW struct profile_process
static const struct column_schema process_columns[] = {COLUMN(pid), COLUMN(name), {0}};
#undef ROW
#define ROW struct profile_thread
static const struct column_schema thread_columns[] = {
    COLUMN(process), COLUMN(tid), COLUMN(serial), COLUMN(name), COLUMN(start_ns),
    COLUMN(end_ns),  {0}};
#undef ROW
#define ROW struct profile_sample
static const struct column_schema sample_columns[] = {
    COLUMN(time_ns), COLUMN(value), COLUMN(thread),    COLUMN(stack),
    COLUMN(cpu),     COLUMN(event), COLUMN(continues), {0}};
#undef ROW
#define ROW struct profile_repeat
static const struct column_schema repeat_columns[] = {COLUMN(count), {0}};
#undef ROW
#define ROW struct profile_interval
static const struct column_schema interval_columns[] = {COLUMN(kind),
                                                        COLUMN(thread),
                                                        COLUMN(stack),
                                                        COLUMN(start_ns),
                                                        COLUMN(duration_ns),
                                                        COLUMN(object),
                                                        COLUMN(name),
                                                        COLUMN(object_name),
                                                        COLUMN(waker),
                                                        COLUMN(waker_stack),
                                                        COLUMN(merged_count),
                                                        COLUMN(merged_ns),
                                                        {0}};
#undef ROW
#define ROW struct profile_stop
static const struct column_schema stop_columns[] = {
    COLUMN(reason), COLUMN(module), COLUMN(samples), {0}};
#undef ROW
#define ROW struct profile
const struct column_schema run_columns[] = {
    NAMED("start_ns", run.start_ns),
    NAMED("end_ns", run.end_ns),
    NAMED("has_end", run.has_end),
    NAMED("end_reason", run.end.reason),
    NAMED("exit_kind", run.end.exit_kind),
    NAMED("exit_value", run.end.exit_value),
    NAMED("lost_in_ring", run.losses[LOSS_RING_FULL]),
    NAMED("lost_on_link", run.losses[LOSS_LINK_SLOW]),
    NAMED("lost_side_band", run.losses[LOSS_SIDE_BAND]),
    NAMED("throttles", run.losses[LOSS_THROTTLED]),
    NAMED("received_bytes", run.received_bytes),
    NAMED("capture_size", run.capture_size),
    NAMED("damaged_bytes", run.damaged_bytes),
    NAMED("cut_bytes", run.cut_bytes),
    NAMED("unusable_chunks", run.unusable_chunks),
    COLUMN(packed_code),
    {0},
};

#define TABLE(member, row, is_packed)                                                              \
    {                                                                                              \
#member, offsetof(struct profile, member), sizeof(struct profile_##row), is_packed,        \
            row##_columns                                                                          \
    }

const struct table_schema table_schemas[] = {
    TABLE(properties, property, false),  TABLE(notices, notice, false),
    TABLE(events, event, false),         TABLE(modules, module, false),
    TABLE(attempts, attempt, false),     TABLE(files, file, false),
    TABLE(functions, function, false),   TABLE(frames, frame, true),
    TABLE(locations, location, true),    TABLE(stacks, stack, true),
    TABLE(routines, routine, true),      TABLE(code_lines, code_line, true),
    TABLE(references, reference, false), TABLE(processes, process, false),
    TABLE(threads, thread, false),       TABLE(samples, sample, true),
    TABLE(repeats, repeat, true),        TABLE(intervals, interval, true),
    TABLE(stops, stop, false),           {0},
};

struct rows table_rows(const struct profile *profile, const struct table_schema *table)
{
    struct rows rows;
    memcpy(&rows, (const char *)profile + table->offset, sizeof rows);
    return rows;
}

struct rows table_resize(struct profile *profile, const struct table_schema *table, size_t count)
{
    struct rows rows = table_rows(profile, table);
    if (count <= rows.count)
        return rows;
    if (!rows.items) { /* fresh pages are zero already, and are touched by whoever fills them */
        rows = (struct rows){xcalloc(count, table->row_size), .capacity = count};
    } else {
        if (count > rows.capacity)
            rows.items = vector_grow(rows.items, &rows.capacity, count, table->row_size);
        memset(rows.items + rows.count * table->row_size, 0,
               (count - rows.count) * table->row_size);
    }
    const char *empty = profile_text(profile, "");
    for (const struct column_schema *column = table->columns; column->name; column++)
        for (size_t row = rows.count; column->type == COLUMN_TEXT && row < count; row++)
            memcpy(rows.items + row * table->row_size + column->offset, &empty, sizeof empty);
    rows.count = count;
    memcpy((char *)profile + table->offset, &rows, sizeof rows);
    return rows;
}

struct bytes column_get_bytes(const struct column_schema *column, const uint8_t *row)
{
    const char *text;
    struct bytes blob;
    if (column->type == COLUMN_BLOB) {
        memcpy(&blob, row + column->offset, sizeof blob);
        return blob;
    }
    memcpy(&text, row + column->offset, sizeof text);
    return bytes_of_text(text ? text : "");
}

void column_set_bytes(struct profile *profile, const struct column_schema *column, uint8_t *row,
                      struct bytes bytes)
{
    if (column->type == COLUMN_BLOB) {
        struct bytes blob = profile_blob(profile, bytes);
        memcpy(row + column->offset, &blob, sizeof blob);
        return;
    }
    SCOPED(heap) char *copy = bytes.size ? xstrndup((const char *)bytes.data, bytes.size) : NULL;
    const char *text = profile_text(profile, copy);
    memcpy(row + column->offset, &text, sizeof text);
}

#define REQUIRE_OF_EACH(table, condition)                                                          \
    FOR_EACH (row, &profile->table)                                                                \
        if (!(condition))                                                                          \
    return error_new("a row of its table '" #table "' refers to nothing")
#define IN(table, member) (row->member < profile->table.count)
#define BEFORE_ITSELF(table) (!row->caller || row->caller < (size_t)(row - profile->table.items))

struct error *profile_validate(const struct profile *profile)
{
    if (!profile->modules.count || !profile->files.count || !profile->functions.count ||
        !profile->frames.count || !profile->locations.count || !profile->stacks.count)
        return error_new("some of its tables are missing");
    REQUIRE_OF_EACH(attempts, IN(modules, module));
    REQUIRE_OF_EACH(files, IN(modules, module));
    REQUIRE_OF_EACH(functions, IN(modules, module) && IN(files, file));
    REQUIRE_OF_EACH(frames, BEFORE_ITSELF(frames) && IN(functions, function) && IN(files, file));
    REQUIRE_OF_EACH(locations, IN(modules, module) && IN(frames, frame));
    REQUIRE_OF_EACH(stacks, BEFORE_ITSELF(stacks) && IN(locations, location));
    REQUIRE_OF_EACH(routines, IN(modules, module));
    REQUIRE_OF_EACH(code_lines, IN(modules, module) && IN(files, file));
    REQUIRE_OF_EACH(references, IN(modules, module));
    REQUIRE_OF_EACH(threads, IN(processes, process));
    REQUIRE_OF_EACH(samples, IN(threads, thread) && IN(stacks, stack) && IN(events, event));
    REQUIRE_OF_EACH(intervals, (row->thread == NO_THREAD || IN(threads, thread)) &&
                                   IN(stacks, stack) && row->waker <= profile->threads.count &&
                                   IN(stacks, waker_stack));
    REQUIRE_OF_EACH(stops, IN(modules, module));
    return NULL;
}
