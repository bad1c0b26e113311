#include "base/io.h"
#include "events/event_codes.h"
#include "support_scratch.h"

#include <inttypes.h>

#define DEVICES "bus/event_source/devices/"

typedef const char *const machine[][2];

static machine zen = {
    {DEVICES "cpu/type", "4\n"},
    {DEVICES "cpu/format/event", "config:0-7,32-35\n"},
    {DEVICES "cpu/format/umask", "config:8-15\n"},
    {DEVICES "cpu/format/inv", "config:23\n"},
    {DEVICES "cpu/format/ldlat", "config1:0-15\n"},
    {DEVICES "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
    {DEVICES "cpu/events/total-slots", "event=0x3c\n"},
    {DEVICES "cpu/events/total-slots.scale", "4\n"},
    {DEVICES "power/type", "11\n"},
    {DEVICES "power/cpumask", "0\n"},
    {DEVICES "power/format/event", "config:0-7\n"},
    {DEVICES "power/events/energy-pkg", "event=0x02\n"},
    {"kernel/debug/tracing/available_events", "sched:sched_switch\npower:cpu_idle\n"},
    {"kernel/debug/tracing/events/sched/sched_switch/id", "316\n"},
    {"kernel/debug/tracing/events/power/cpu_idle/id", "20\n"},
    {0},
};

static machine hybrid = {
    {DEVICES "cpu_core/type", "4\n"},
    {DEVICES "cpu_core/cpus", "0-3\n"},
    {DEVICES "cpu_core/format/event", "config:0-7\n"},
    {DEVICES "cpu_core/format/umask", "config:8-15\n"},
    {DEVICES "cpu_core/events/slots", "event=0x00,umask=0x4\n"},
    {DEVICES "cpu_atom/type", "10\n"},
    {DEVICES "cpu_atom/cpus", "4-5\n"},
    {DEVICES "cpu_atom/format/event", "config:0-7\n"},
    {0},
};

static machine arm = {
    {DEVICES "armv8_cortex_a53/type", "8\n"},
    {DEVICES "armv8_cortex_a53/cpus", "0-3\n"},
    {DEVICES "armv8_cortex_a53/format/event", "config:0-15\n"},
    {DEVICES "armv8_cortex_a53/events/l1d_cache", "event=0x0004\n"},
    {0},
};

static machine bare = {{0}};

static void make(machine files)
{
    tree_remove("sys");
    for (; **files; files++) {
        SCOPED(heap) char *path = path_join("sys", (*files)[0]);
        SCOPED(heap) char *directory = path_directory(path);
        assert_no_error(directory_make_all(directory));
        write_text(path, (*files)[1]);
    }
}

/* Each code as "name type:config", then what else it has; or the error. */
static char *resolved(const char *text)
{
    SCOPED(event_sources) struct event_sources sources = {0};
    SCOPED(event_list) event_list list = {0};
    SCOPED(event_codes) event_codes codes = {0};
    SCOPED(buffer) struct buffer out = {0};
    event_sources_read(&sources, "sys");
    assert_no_error(event_list_parse(text, &list));
    FOR_EACH (spec, &list) {
        SCOPED(error) struct error *error = event_codes_find(&sources, spec, &codes);
        if (error)
            return xstrdup(error->message);
    }
    FOR_EACH (code, &codes) {
        buffer_printf(&out, "%s%s %u:%" PRIx64, out.size ? ", " : "", code->name, code->type,
                      code->config[0]);
        if (code->config[1])
            buffer_printf(&out, ":%" PRIx64, code->config[1]);
        if (code->scale)
            buffer_printf(&out, " x%s", code->scale);
        if (code->pmu && code->pmu->cpus.count)
            buffer_printf(&out, " on %u+%zu", code->pmu->cpus.items[0], code->pmu->cpus.count);
    }
    return buffer_take_text(&out);
}

static void assert_refused(const char *text, const char *words)
{
    SCOPED(heap) char *message = resolved(text);
    assert_contains(message, words);
}

TEST(a_list_has_groups_modifiers_and_periods)
{
    SCOPED(event_list) event_list list = {0};
    assert_no_error(event_list_parse("cycles:upp:sa=0x100, {a:k,cpu/x=1,period=7,y,name=n/P}:u,"
                                     "power:cpu_idle:sa=1,{b,c}:sa=0",
                                     &list));
    const struct event_spec *spec = list.items;
    assert_int_equal(list.count, 6);
    assert_string_equal(spec[0].name, "cycles");
    assert_true(spec[0].wants_user && !spec[0].wants_kernel && !spec[0].group);
    assert_true(spec[0].precision == 2 && spec[0].period == 256);
    assert_true(spec[1].wants_user && spec[1].wants_kernel && spec[1].period == PERIOD_DEFAULT);
    assert_string_equal(spec[2].pmu, "cpu");
    assert_string_equal(spec[2].name, "x=1,y");
    assert_string_equal(spec[2].label, "n");
    assert_true(spec[2].takes_any_precision && spec[2].wants_user && spec[2].period == 7);
    assert_true(spec[1].group && spec[2].group == spec[1].group && !spec[3].group);
    assert_string_equal(spec[3].name, "power:cpu_idle");
    assert_true(spec[4].group && spec[4].group != spec[1].group);
    assert_true(spec[3].period == 1 && !spec[4].period && !spec[5].period);
}

TEST(malformed_lists_are_usage_errors)
{
    static const char *const bad[] = {
        "",      "a,",      ",a",          "{a,b",  "a}",       "{a,{b}}",
        "{}",    "a{b}",    "cpu/event=1", "cpu//", "cycles:z", "r1a:z",
        "a:sa=", "a:sa=-1", "a:sa=1e3",    "{a}:z", "cpu/x/z",  "a:sa=9223372036854775808"};
    FOR_EACH_IN_ARRAY (text, bad) {
        SCOPED(event_list) event_list list = {0};
        SCOPED(error) struct error *error = event_list_parse(*text, &list);
        if (!error || !error->is_usage)
            fail_msg("'%s' was accepted", *text);
    }
}

TEST(generic_names_and_their_aliases_need_no_sysfs)
{
    make(bare);
    assert_text(resolved("CPU_CLK_UNHALTED.THREAD,inst_retired.any:u,ref-cycles,faults:k,cs"),
                "cycles 0:0, instructions:u 0:1, ref-cycles 0:9, page-faults:k 1:2, "
                "context-switches 1:3");
    assert_text(resolved("cgroup-switches,LLC-store-misses,dtlb-prefetches,r1A8"),
                "cgroup-switches 1:b, LLC-store-misses 3:10102, dTLB-prefetches 3:203, r1A8 4:1a8");
}

TEST(terms_go_to_the_bits_that_their_formats_name)
{
    make(zen);
    assert_text(resolved("cpu/event=0x1a0,umask=30,inv/u"),
                "cpu/event=0x1a0,umask=30,inv/u 4:100801ea0");
    assert_text(resolved("cpu/mem-loads,ldlat=48,name=slow/"), "slow 4:1cd:30");
    assert_text(resolved("cpu/config=0x7aa,config1=5,name=a/,cpu/rc1,name=b/"),
                "a 4:7aa:5, b 4:c1");
    assert_refused("cpu/umask=256/", "the term umask of the PMU cpu takes a number that fits");
}

TEST(sysfs_and_tracefs_name_further_events)
{
    make(zen);
    assert_text(resolved("total-slots,energy-pkg,sched:sched_switch,power:cpu_idle:k"),
                "total-slots 4:3c x4, power/energy-pkg/ 11:2 on 0+1, sched:sched_switch 2:13c, "
                "power:cpu_idle:k 2:14");
    make(arm);
    assert_text(resolved("L1D_CACHE,r11,cycles,cpu/event=8,name=i/"),
                "L1D_CACHE 8:4 on 0+4, r11 8:11 on 0+4, cycles 0:0 on 0+4, i 8:8 on 0+4");
}

TEST(each_kind_of_core_gets_an_event_of_its_own)
{
    make(hybrid);
    assert_text(resolved("instructions:u,faults"),
                "cpu_atom/instructions/u 0:a00000001 on 4+2, "
                "cpu_core/instructions/u 0:400000001 on 0+4, page-faults 1:2");
    assert_text(resolved("r3c"), "cpu_atom/r3c/ 10:3c on 4+2, cpu_core/r3c/ 4:3c on 0+4");
    assert_text(resolved("slots,cpu_atom/cycles/"),
                "cpu_core/slots/ 4:400 on 0+4, cpu_atom/cycles/ 0:a00000000 on 4+2");
}

TEST(an_unknown_name_gets_the_nearest)
{
    make(zen);
    assert_refused("cylces", "there is no event 'cylces'; did you mean cycles?");
    assert_refused("mem-load", "did you mean mem-loads");
    assert_refused("sched:shed_switch", "did you mean sched:sched_switch?");
    assert_refused("cpu/evnt=1/", "did you mean event?");
    assert_refused("powr/energy-pkg/", "there is no PMU 'powr'; did you mean power?");
    make(bare);
    assert_refused("sched:sched_switch", "mount -t tracefs");
}

RUN_TESTS(cmocka_unit_test(a_list_has_groups_modifiers_and_periods),
          cmocka_unit_test(malformed_lists_are_usage_errors),
          SCRATCH_TEST(generic_names_and_their_aliases_need_no_sysfs),
          SCRATCH_TEST(terms_go_to_the_bits_that_their_formats_name),
          SCRATCH_TEST(sysfs_and_tracefs_name_further_events),
          SCRATCH_TEST(each_kind_of_core_gets_an_event_of_its_own),
          SCRATCH_TEST(an_unknown_name_gets_the_nearest))
