#include "os/backlog.h"
#include "os/monitor.h"
#include "support_test.h"

static void count_call(void *calls)
{
    ++*(unsigned *)calls;
}

TEST(an_awaited_chore_has_run_once_and_no_other_more_often)
{
    static const char *const widths[] = {"1", "2", "7"};
    FOR_EACH_IN_ARRAY (width, widths) {
        setenv("SONDE_THREADS", *width, 1);
        struct chore chores[200];
        unsigned calls[COUNT_OF(chores)] = {0};
        struct backlog *backlog = backlog_new();
        for (size_t i = 0; i < COUNT_OF(chores); i++) {
            chores[i] = (struct chore){.work = count_call, .context = &calls[i]};
            backlog_add(backlog, &chores[i], i % 3 ? CHORE_LIKELY : CHORE_CERTAIN);
        }
        backlog_drop_likely(backlog);
        for (size_t i = 0; i < COUNT_OF(chores); i += 2) {
            backlog_await(backlog, &chores[i]);
            backlog_await(backlog, &chores[i]);
            assert_int_equal(calls[i], 1);
        }
        backlog_close(backlog);
        for (size_t i = 0; i < COUNT_OF(chores); i++)
            assert_int_equal(calls[i], chores[i].state == CHORE_DONE);
    }
}

struct relay {
    struct monitor monitor;
    bool is_open;
    struct buffer order;
};

struct leg {
    struct relay *relay;
    char name;
};

static void run_leg(void *context)
{
    struct leg *leg = context;
    HOLD(&leg->relay->monitor.lock);
    buffer_u8(&leg->relay->order, (uint8_t)leg->name);
    monitor_announce(&leg->relay->monitor);
    while (!leg->relay->is_open)
        monitor_wait(&leg->relay->monitor);
}

static void await_legs(struct relay *relay, size_t count)
{
    while (relay->order.size < count)
        monitor_wait(&relay->monitor);
}

TEST(a_spare_core_begins_with_what_may_be_needed_soon)
{
    setenv("SONDE_THREADS", "2", 1);
    struct relay relay = {0};
    struct leg legs[] = {{&relay, 'a'}, {&relay, 'b'}, {&relay, 'c'}, {&relay, 'd'}};
    struct chore chores[COUNT_OF(legs)];
    struct backlog *backlog = backlog_new();
    lock_take(&relay.monitor.lock);
    for (size_t i = 0; i < COUNT_OF(legs); i++) {
        chores[i] = (struct chore){.work = run_leg, .context = &legs[i]};
        backlog_add(backlog, &chores[i], i == 2 ? CHORE_LIKELY : CHORE_CERTAIN);
        await_legs(&relay, 1); /* which holds the one spare core until all are added */
    }
    relay.is_open = true;
    monitor_announce(&relay.monitor);
    await_legs(&relay, COUNT_OF(legs));
    lock_release(&relay.monitor.lock);
    backlog_close(backlog);
    assert_string_equal(buffer_text(&relay.order), "acbd");
    buffer_cleanup(&relay.order);
}

RUN_TESTS(cmocka_unit_test(an_awaited_chore_has_run_once_and_no_other_more_often),
          cmocka_unit_test(a_spare_core_begins_with_what_may_be_needed_soon))
