#include "support_test.h"
#include "target/collectors.h"
#include "target/command_words.h"
#include "target/transport.h"

static char *command_for(const char *address, const char *ssh_command)
{
    SCOPED(target) struct target *target = NULL;
    SCOPED(string_list) string_list command = {0};
    assert_no_error(
        target_new(&(struct target_options){address, .ssh_command = ssh_command}, &target));
    target->may_prompt = true;
    assert_no_error(target->transport->shell_command(target, &command));
    return string_list_join(&command, " ");
}

#define USUAL_OPTIONS "-T -e none -o ConnectTimeout=15"

TEST(an_address_gives_the_user_host_and_port)
{
    static const char *const cases[][2] = {
        {"ssh:board", "true " USUAL_OPTIONS " -- board sh"},
        {"ssh:root@board:2222", "true -l root -p 2222 " USUAL_OPTIONS " -- board sh"},
        {"ssh:ann@example.org@board", "true -l ann@example.org " USUAL_OPTIONS " -- board sh"},
        {"ssh:[::1]", "true " USUAL_OPTIONS " -- ::1 sh"},
        {"ssh:root@[fe80::1%eth0]:22", "true -l root -p 22 " USUAL_OPTIONS " -- fe80::1%eth0 sh"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_text(command_for(cases[i][0], "true"), cases[i][1]);
}

TEST(a_wrong_address_is_a_usage_error_that_says_why)
{
    static const char *const cases[][2] = {
        {"telnet:board", "no transport 'telnet'"},
        {"", "no transport ''"},
        {"board", "write ssh:board"},
        {"root@board:22", "write ssh:root@board:22"},
        {"local:board", "needs no address"},
        {"ssh", "no host"},
        {"ssh:", "host is empty"},
        {"ssh:@board", "user is empty"},
        {"ssh:-v", "host starts with '-'"},
        {"ssh:-v@board", "user starts with '-'"},
        {"ssh:two words", "character"},
        {"ssh:a;b", "character"},
        {"ssh:board:", "no port number"},
        {"ssh:board:0", "no port number"},
        {"ssh:board:65536", "no port number"},
        {"ssh:fe80::1", "needs brackets"},
        {"ssh:[::1", "brackets must"},
        {"ssh:[::1]22", "brackets must"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target *target = NULL;
        struct error *error = target_new(&(struct target_options){.address = cases[i][0]}, &target);
        assert_true(error && error->is_usage);
        assert_error_says(error, cases[i][1]);
    }
}

TEST(a_command_is_split_as_a_shell_would_without_expanding)
{
    static const char *const cases[][2] = {
        {"  ssh\t-F  lab.conf ", "ssh|-F|lab.conf"},
        {"ssh -F 'my lab'/\"a b\"\\ c", "ssh|-F|my lab/a b c"},
        {"ssh '' \"\"", "ssh||"},
        {"'a\\' \"b\\\"\\c\" $HOME *", "a\\|b\"\\c|$HOME|*"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(string_list) string_list words = {0};
        assert_no_error(command_words_split(cases[i][0], &words));
        assert_text(string_list_join(&words, "|"), cases[i][1]);
    }
    SCOPED(string_list) string_list words = {0};
    assert_error_says(command_words_split(" ", &words), "empty");
    assert_error_says(command_words_split("ssh 'open", &words), "never closed");
}

/* A build without that cross compiler names the collector that it lacks. */
static void assert_choice(const char *machine, bool has_64_bit_kernel, const char *expected)
{
    const struct embedded_collector *collector;
    struct error *error = collector_choose("board", machine, has_64_bit_kernel, &collector);
    if (error)
        assert_error_says(error, expected);
    else
        assert_string_equal(collector->arch, expected);
}

TEST(the_collector_has_the_kernels_word_size)
{
    assert_choice("i686", false, "i686");
    assert_choice("i686", true, "x86_64");
    assert_choice("armv7l", false, "armv7");
    assert_choice("armv7l", true, "aarch64");
    assert_choice("riscv64", true, "riscv64");
}

TEST(a_targets_words_cannot_steer_a_terminal)
{
    assert_text(target_quote(bytes_of_text("a\033[2J\nb\xc2\x9b\xff naïve")), "a?[2J?b?? naïve");
}

RUN_TESTS(cmocka_unit_test(an_address_gives_the_user_host_and_port),
          cmocka_unit_test(a_wrong_address_is_a_usage_error_that_says_why),
          cmocka_unit_test(a_command_is_split_as_a_shell_would_without_expanding),
          cmocka_unit_test(the_collector_has_the_kernels_word_size),
          cmocka_unit_test(a_targets_words_cannot_steer_a_terminal))
