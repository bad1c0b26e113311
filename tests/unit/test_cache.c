#include "image/cache.h"
#include "image/cache_hold.h"
#include "image/cache_trim.h"
#include "support_scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#define ROOT ".cache/sonde/"
#define HOUR ((time_t)3600)
#define DAY (24 * HOUR)
enum { FILE_SIZE = 400 << 10 };

static void make_old(const char *path, time_t seconds)
{
    struct timespec then = {.tv_sec = time(NULL) - seconds};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static struct identity identity_of(char name)
{
    return identity_make(IDENTITY_BUILD_ID, BYTES((uint8_t)name, 1));
}

static char *link_of(char name)
{
    struct identity identity = identity_of(name);
    return xasprintf(ROOT "by-id/%s", identity_format(&identity).text);
}

/* Two of them fit in a megabyte. */
static void add_file(char name, time_t age)
{
    SCOPED(heap) uint8_t *data = memset(xmalloc(FILE_SIZE), name, FILE_SIZE);
    struct identity identity = identity_of(name);
    assert_no_error(cache_store((struct bytes){data, FILE_SIZE}, &identity, CACHED_FILE));
    SCOPED(heap) char *link = link_of(name);
    make_old(link, age);
}

static void trim_to(const char *megabytes)
{
    setenv("SONDE_CACHE_LIMIT", megabytes, true);
    cache_trim();
}

static size_t count_in(const char *directory)
{
    SCOPED(string_list) string_list names = {0};
    directory_names(directory, &names);
    return names.count;
}

static void assert_cache_has(const char *names)
{
    for (const char *name = names; *name; name++) {
        SCOPED(heap) char *link = link_of(*name);
        assert_true(file_exists(link));
    }
    assert_int_equal(count_in(ROOT "files"), strlen(names));
    assert_int_equal(count_in(ROOT "by-id"), strlen(names));
}

TEST(the_files_that_were_used_longest_ago_go_until_the_rest_fit)
{
    add_file('a', 5 * DAY);
    add_file('b', 4 * DAY);
    add_file('c', 2 * DAY);
    add_file('d', 3 * DAY);
    trim_to("2");
    assert_cache_has("abcd");
    struct identity oldest = identity_of('a');
    free(cache_path(&oldest, CACHED_FILE));
    trim_to("1");
    assert_cache_has("ac");
}

TEST(a_file_that_another_run_may_be_using_stays_over_the_limit)
{
    add_file('a', HOUR / 2);
    add_file('b', 2 * HOUR);
    trim_to("0");
    assert_cache_has("a");
}

TEST(a_trim_waits_for_its_turn)
{
    trim_to("0");
    add_file('a', DAY);
    trim_to("0");
    assert_cache_has("a");
    make_old(ROOT "trimmed", HOUR);
    {
        SCOPED(fd) int other_trim = path_lock(ROOT, false);
        assert_true(other_trim >= 0);
        trim_to("0");
        assert_cache_has("a");
    }
    trim_to("0");
    assert_cache_has("");
}

static void hold(uint64_t result, const char *capture, char name)
{
    SCOPED(cache_hold) struct cache_hold held = {0};
    struct identity identity = identity_of(name);
    cache_hold_open(&held, result, capture, "profile");
    cache_hold_add(&held, &identity);
    add_file(name, 99 * DAY);
}

TEST(a_held_file_stays_while_its_result_does_and_for_a_month_more)
{
    write_text("present", "");
    hold(1, "present", 'a');
    hold(2, "moved lately", 'b');
    hold(3, "gone for long", 'c');
    hold(4, "present", 'd');
    make_old(ROOT "holds/1", 99 * DAY);
    make_old(ROOT "holds/2", 29 * DAY);
    make_old(ROOT "holds/3", 31 * DAY);
    cache_hold_release(4);
    trim_to("0");
    assert_cache_has("ab");
    /* The month counts from when it was last seen. */
    tree_remove("present");
    make_old(ROOT "trimmed", HOUR);
    trim_to("0");
    assert_cache_has("ab");
    assert_int_equal(count_in(ROOT "holds"), 2);
}

TEST(what_a_killed_run_left_goes_after_a_week)
{
    static const char *const folders[] = {ROOT "files", ROOT "imports/new", ROOT "imports/old"};
    FOR_EACH_IN_ARRAY (folder, folders)
        assert_no_error(directory_make_all(*folder));
    write_text(ROOT "files/.draft-new", "text");
    write_text(ROOT "files/.draft-old", "text");
    make_old(ROOT "files/.draft-new", 6 * DAY);
    make_old(ROOT "files/.draft-old", 8 * DAY);
    make_old(ROOT "imports/old", 8 * DAY);
    trim_to("0");
    assert_true(file_exists(ROOT "files/.draft-new") && file_exists(ROOT "imports/new"));
    assert_int_equal(count_in(ROOT "files") + count_in(ROOT "imports"), 2);
}

RUN_TESTS(SCRATCH_TEST(the_files_that_were_used_longest_ago_go_until_the_rest_fit),
          SCRATCH_TEST(a_file_that_another_run_may_be_using_stays_over_the_limit),
          SCRATCH_TEST(a_trim_waits_for_its_turn),
          SCRATCH_TEST(a_held_file_stays_while_its_result_does_and_for_a_month_more),
          SCRATCH_TEST(what_a_killed_run_left_goes_after_a_week))
