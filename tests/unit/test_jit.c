#include "support_test.h"

#include "symbols/jit_dump.h"
#include "symbols/jit_name.h"

enum { ORIGIN_NS = 1000000, LOAD = 0, MOVE = 1, LINES = 2 };

struct subject {
    struct jit_file file;
    struct jit_code code;
    struct jit_damage damage;
    struct buffer dump;
};

static void subject_cleanup(struct subject *subject)
{
    jit_file_cleanup(&subject->file);
    jit_code_cleanup(&subject->code);
    buffer_cleanup(&subject->dump);
}

static void add_text(struct subject *subject, uint64_t offset, uint64_t since_ns, uint64_t until_ns,
                     const char *text)
{
    struct code_piece piece = {.offset = offset, .since_ns = since_ns, .until_ns = until_ns};
    assert_true(jit_file_add(&subject->file, &piece, bytes_of_text(text)));
}

static char *name_at(struct subject *subject, uint64_t address, uint64_t time_ns)
{
    const struct jit_entry *entry = jit_code_find(&subject->code, address, time_ns).entry;
    return entry ? xstrndup((const char *)entry->name.data, entry->name.size) : xstrdup("");
}

static void add_record(struct subject *subject, uint32_t type, uint64_t time_ns,
                       const uint64_t *fields, size_t count, const char *text)
{
    size_t text_size = text ? strlen(text) + 1 : 0;
    uint64_t header[] = {type | (16 + count * 8 + text_size) << 32, ORIGIN_NS + time_ns};
    buffer_append(&subject->dump, (struct bytes){(const uint8_t *)header, sizeof header});
    buffer_append(&subject->dump, (struct bytes){(const uint8_t *)fields, count * 8});
    buffer_append(&subject->dump, (struct bytes){(const uint8_t *)text, text_size});
}

static void add_load(struct subject *subject, uint64_t time_ns, uint64_t address, uint64_t index,
                     const char *name)
{
    add_record(subject, LOAD, time_ns, (uint64_t[]){0, address, address, 0x10, index}, 5, name);
}

static void start_dump(struct subject *subject, uint32_t padding)
{
    const uint32_t header[] = {0x4a695444, 1, 40, 62, padding, 1, 0, 0, 0, 0};
    buffer_append(&subject->dump, (struct bytes){(const uint8_t *)header, sizeof header});
}

static void read_dump(struct subject *subject)
{
    struct code_piece piece = {.kind = CODE_FILE_JITDUMP,
                               .since_ns = 800,
                               .until_ns = 900,
                               .origin_ns = ORIGIN_NS,
                               .later = {ORIGIN_NS + 1000, 0}};
    assert_true(jit_file_add(&subject->file, &piece, buffer_bytes(&subject->dump)));
    jit_file_read(&subject->file, &subject->code, &subject->damage);
}

TEST(a_perf_map_names_an_address_from_when_its_line_was_written)
{
    SCOPED(subject) struct subject subject = {0};
    add_text(&subject, 0, 10, 20, "1000 20 old\n10");
    add_text(&subject, 14, 50, 60, "10 20 new one\n");
    /* As a ring buffer has it repeated. */
    add_text(&subject, 0, 0, 0, "1000 20 old\n1010 20 new one\n");
    jit_file_read(&subject.file, &subject.code, &subject.damage);
    assert_text(name_at(&subject, 0x1010, 60), "new one");
    assert_text(name_at(&subject, 0x1010, 59), "old");
    assert_text(name_at(&subject, 0x1010, 0), "old");
    assert_text(name_at(&subject, 0x102f, 70), "new one");
    assert_text(name_at(&subject, 0x1030, 70), "");
    static const bool doubts[] = {true, false, false, false, false, true, false};
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        assert_int_equal(jit_code_find(&subject.code, 0x1010, i * 10).is_doubtful, doubts[i]);
}

TEST(bad_lines_of_a_perf_map_are_counted_and_cost_no_others)
{
    SCOPED(subject) struct subject subject = {0};
    add_text(&subject, 0, 0, 0,
             "garbage\n\n0x00A0 0x10 java\r\n10 ffffffffffff huge\n11111111111111111 1 long\n"
             "20 1\n30 1 before a ho");
    add_text(&subject, 200, 0, 0, "40 1 after it\n50 1 good\n60 1 cut sho");
    jit_file_read(&subject.file, &subject.code, &subject.damage);
    assert_int_equal(subject.code.entries.count, 2);
    assert_text(name_at(&subject, 0xaf, 0), "java");
    assert_text(name_at(&subject, 0x50, 0), "good");
    assert_int_equal(subject.damage.bad_lines, 5);
    assert_int_equal(subject.damage.cut_files, 1);
    assert_false(jit_file_add(&subject.file, &(struct code_piece){.offset = UINT64_MAX},
                              bytes_of_text("far")));
}

TEST(jitdump_follows_loads_and_moves_by_their_times)
{
    SCOPED(subject) struct subject subject = {0};
    start_dump(&subject, 0);
    add_load(&subject, 100, 0x1000, 7, "wanderer");
    add_record(&subject, 99, 150, (uint64_t[]){1}, 1, NULL);
    add_record(&subject, MOVE, 200, (uint64_t[]){0, 0x2000, 0x1000, 0x2000, 0x10, 7}, 6, NULL);
    add_record(&subject, MOVE, 210, (uint64_t[]){0, 0x3000, 0x1000, 0x3000, 0x10, 8}, 6, NULL);
    add_load(&subject, 300, 0x1000, 9, "heir");
    add_load(&subject, UINT64_C(1) << 60, 0x2004, 10, "by the wall clock");
    add_load(&subject, 400, 0x4000, 11, "cut");
    subject.dump.size--;
    read_dump(&subject);
    assert_text(name_at(&subject, 0x1000, 99), "");
    assert_text(name_at(&subject, 0x1000, 199), "wanderer");
    assert_text(name_at(&subject, 0x1000, 200), "");
    assert_text(name_at(&subject, 0x2004, 900), "by the wall clock");
    assert_text(name_at(&subject, 0x2000, 200), "wanderer");
    assert_text(name_at(&subject, 0x1000, 300), "heir");
    assert_text(name_at(&subject, 0x4000, 500), "");
    assert_int_equal(subject.damage.bad_records, 1);
    assert_int_equal(subject.damage.untimed_records, 1);
    assert_int_equal(subject.damage.cut_files, 1);
}

TEST(the_lines_of_v8_are_shifted_and_those_out_of_range_refused)
{
    SCOPED(subject) struct subject subject = {0};
    start_dump(&subject, 0xdeadbeef);
    add_record(&subject, LINES, 1, (uint64_t[]){0x1000, 1, 0x1044, 12}, 4, "/a.js");
    add_load(&subject, 1, 0x1000, 1, "sound");
    add_record(&subject, LINES, 1, (uint64_t[]){0x2000, 1, 0x9999, 12}, 4, "/a.js");
    add_load(&subject, 1, 0x2000, 2, "unsound");
    read_dump(&subject);
    SCOPED(vector) jit_line_list lines = {0};
    assert_true(jit_dump_lines(&subject.code.entries.items[0], &lines));
    assert_int_equal(lines.count, 1);
    assert_int_equal(lines.items[0].offset, 4);
    assert_int_equal(lines.items[0].line, 12);
    assert_false(jit_dump_lines(&subject.code.entries.items[1], &lines));
    assert_int_equal(subject.damage.bad_line_tables, 1);
}

TEST(names_give_their_function_tier_and_place)
{
    static const char *const cases[][2] = {
        {"JS:*hot /app/x.js:3:1", "hot|[js-optimized]|/app/x.js|3"},
        {"JS:^get size /my app/x.js:4:9", "get size|[js-baseline]|/my app/x.js|4"},
        {"JS:+f file:///a.mjs:5:2", "f|[js-maglev]|/a.mjs|5"},
        {"JS:~ /app/x.js:1:7", "(anonymous x.js:1:7)|[js-interpreted]|/app/x.js|1"},
        {"LazyCompile:*old node:fs:12", "old|[js-optimized]|node:fs|12"},
        {"JS:", "(anonymous)|[jit]||0"},
        {"py::A.run:/app/a.py", "A.run|[python]|/app/a.py|0"},
        {"RegExp:a b:1", "RegExp:a b:1|[jit]||0"},
        {"long Main.hot(int)", "long Main.hot(int)|[jit]||0"},
        {"_Z3fooi", "foo(int)|[jit]||0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(jit_name) struct jit_name name = jit_name_parse(bytes_of_text(cases[i][0]));
        assert_text(xasprintf("%s|%s|%s|%u", name.function, jit_tier_module(name.tier),
                              name.path ? name.path : "", name.line),
                    cases[i][1]);
    }
}

RUN_TESTS(cmocka_unit_test(a_perf_map_names_an_address_from_when_its_line_was_written),
          cmocka_unit_test(bad_lines_of_a_perf_map_are_counted_and_cost_no_others),
          cmocka_unit_test(jitdump_follows_loads_and_moves_by_their_times),
          cmocka_unit_test(the_lines_of_v8_are_shifted_and_those_out_of_range_refused),
          cmocka_unit_test(names_give_their_function_tier_and_place))
