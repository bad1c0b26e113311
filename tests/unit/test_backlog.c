#include "os/backlog.h"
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

RUN_TESTS(cmocka_unit_test(an_awaited_chore_has_run_once_and_no_other_more_often))
