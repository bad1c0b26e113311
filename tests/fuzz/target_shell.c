/* What programs that the host starts print: a target's shell and collector, adb and objdump. */
#include "fuzz.h"

#include "cli/check_output.h"
#include "cli/target_lists.h"
#include "os/file.h"
#include "os/process.h"
#include "os/random.h"
#include "stream/link.h"
#include "symbols/disassemble.h"
#include "target/download.h"

#include <sys/stat.h>

#define NONCE "0000000000000000"

/* While it is active, a program that would start is answered from here. */
static struct script {
    bool is_active;
    struct buffer output, diagnostics;
    int input_fd; /* held, so that writing to the program raises no signal */
    uint64_t random_count;
} script;

static void script_end(void)
{
    buffer_cleanup(&script.output);
    buffer_cleanup(&script.diagnostics);
    fd_cleanup(&script.input_fd);
    script = (struct script){0};
}

/* The first one makes the shell's markers. */
STAND_IN(uint64_t, random_u64, (void))
{
    return script.is_active ? script.random_count++ : __real_random_u64();
}

static void fill_pipe(int fd, struct buffer *bytes)
{
    fd_set_nonblocking(fd);
    fd_write_some(fd, bytes);
}

STAND_IN(struct error *, process_spawn, (const struct spawn *spawn, int *pid))
{
    if (!script.is_active)
        return __real_process_spawn(spawn, pid);
    fill_pipe(spawn->standard[1], &script.output);
    fill_pipe(spawn->standard[2], &script.diagnostics);
    return fd_duplicate(spawn->standard[0], &script.input_fd);
}

STAND_IN(struct error *, process_output, (char *const *arguments, struct buffer *output))
{
    if (!script.is_active)
        return __real_process_output(arguments, output);
    buffer_append(output, buffer_bytes(&script.diagnostics));
    return NULL;
}

static char *give_password(void *context, const char *prompt)
{
    (void)context, (void)prompt;
    return xstrdup("password");
}

static struct error *check_target(struct target *target)
{
    SCOPED(target_check) struct target_check check = {0};
    struct console console = console_for(stdout, false);
    TRY(target_check_run(target, &check));
    check_print_text(&console, &check);
    check_print_json(&console, &check);
    return NULL;
}

enum task { CHECK, INSTALL, PROCESSES, EVENTS, DOWNLOAD, TASK_COUNT };

static struct error *perform(enum task task, const struct target_options *how)
{
    SCOPED(target) struct target *target = NULL;
    if (task == DOWNLOAD)
        return download("ssh:board:result", *how, "copy", &(bool){0});
    TRY(target_new(how, &target));
    target->is_installing = task == INSTALL;
    if (task == CHECK || task == INSTALL)
        return check_target(target);
    return (task == PROCESSES ? print_processes : print_target_events)(&(struct settings){0},
                                                                       target);
}

/*
 * Three bytes choose the task, the transport and --sudo; the diagnostics follow. Each further piece
 * ends with the shell's marker, and after one that is "link" the rest are chunks.
 */
static bool run_shell(struct bytes input)
{
    static const char *const addresses[] = {"ssh:board", "android:", "tizen:", "exec:ssh"};
    static const char *const programs[] = {"ssh", "adb", "sdb"};
    struct reader rest = reader_of(input), piece = {0};
    piece_next(&rest, &piece);
    enum task task = reader_u8(&piece) % TASK_COUNT;
    struct target_options how = {addresses[reader_u8(&piece) % COUNT_OF(addresses)],
                                 .process_id = "7", .ask_secret = give_password, .askpass = "ask"};
    how.sudo_command = reader_u8(&piece) % 2 ? DEFAULT_SUDO_COMMAND : NULL;
    FOR_EACH_IN_ARRAY (program, programs) {
        write_file(*program, (struct bytes){0});
        chmod(*program, 0700);
    }
    require_success(directory_make_all("copy"));
    script = (struct script){.is_active = true, .input_fd = -1};
    buffer_append(&script.diagnostics, reader_bytes(&piece, piece.left));
    while (piece_next(&rest, &piece)) {
        struct bytes bytes = reader_bytes(&piece, piece.left);
        if (bytes_equal(bytes, bytes_of_text("link"))) {
            chunks_seal(reader_bytes(&rest, rest.left), &script.output);
            break;
        }
        buffer_append(&script.output, bytes);
        buffer_print(&script.output, "sonde-" NONCE "\n");
    }
    bool is_done = succeeded(perform(task, &how));
    script_end();
    return is_done;
}

/* The answers end with NULL. Each comes between two markers. */
static struct buffer *add_dialogue(input_list *seeds, enum task task, const char *const *answers)
{
    struct buffer *input = input_add(seeds, (struct bytes){(const uint8_t[]){task, 0, 0}, 3});
    piece_add(input, bytes_of_text("Permission denied (publickey).\nserial\tdevice\n"));
    for (; *answers; answers++) {
        piece_add(input, bytes_of_text("a banner\n"));
        piece_add(input, bytes_of_text(*answers));
    }
    piece_add(input, (struct bytes){0});
    return input;
}

static void add_collector(input_list *seeds, enum task task, enum message_tag tag,
                          struct bytes answer)
{
    SCOPED(heap) char *machine = host_machine();
    SCOPED(heap) char *survey = xasprintf("%s\n0000000000000000\n\177ELF\2\1\1\3>\1\n", machine);
    struct buffer *input =
        add_dialogue(seeds, task,
                     (const char *[]){"1000\n", survey, "", "-0.1\nm\n", "/home/me\nnoexec\n",
                                      "/tmp\ninstalled\n", NULL});
    piece_add(input, bytes_of_text("link"));
    message_piece_add(input, CHANNEL_CONTROL, MESSAGE_HELLO,
                      (struct bytes){(const uint8_t[]){LINK_VERSION, 1, '1'}, 3});
    message_piece_add(input, CHANNEL_CONTROL, tag, answer);
}

static void seed_shell(input_list *seeds)
{
    static const char findings[] = "\0\4arch\3x86\0\6kernel\1"
                                   "6\1\14memory_bytes\3"
                                   "999\2\6launch\0\3\10counters\2no";
    add_collector(seeds, CHECK, MESSAGE_FINDINGS,
                  (struct bytes){(const uint8_t *)findings, sizeof findings - 1});
    add_collector(seeds, EVENTS, MESSAGE_EVENT_LIST, bytes_of_text("cycles  hardware\n"));
    add_dialogue(
        seeds, PROCESSES,
        (const char *[]){"user 0 root\nself\nprocess 7 0 2 30 4 app\ncommand ./app -x\n", NULL});
    piece_add(add_dialogue(seeds, DOWNLOAD, (const char *[]){NULL}),
              bytes_of_text("file-" NONCE ":result.sonde\n{}file-" NONCE ":modules/a\nbytes"
                            "file-" NONCE ":end\n"));
}

/* A byte for the CPU, code, and then what objdump says of it. */
static bool run_assembly(struct bytes input)
{
    struct reader rest = reader_of(input), code = {0};
    piece_next(&rest, &code);
    uint8_t choice = reader_u8(&code);
    struct code_block block = {arch_by_id(choice % 8),
                               .address = choice & 16 ? UINT64_MAX - 15 : 0x1000};
    if (!block.arch)
        return false;
    block.is_thumb = block.arch->id == ARCH_ARMV7 && choice & 8;
    block.bytes = reader_bytes(&code, code.left);
    SCOPED(assembly) struct assembly assembly = {0};
    script = (struct script){.is_active = true, .input_fd = -1};
    buffer_append(&script.diagnostics, reader_bytes(&rest, rest.left));
    disassemble(&block, &assembly);
    script_end();
    uint64_t address = block.address;
    FOR_EACH (line, &assembly.lines) {
        require(line->address == address && line->size && line->text, "each line follows the last");
        address += line->size;
    }
    require(address - block.address == block.bytes.size, "every byte is in a line");
    return !assembly.undecoded;
}

static void seed_assembly(input_list *seeds)
{
    static const struct {
        uint8_t arch;
        const char *code;
    } samples[] = {
        {ARCH_X86_64, "\x62\xf5\x7c\x48\x58\xc1\x55\xeb\xfe"},
        {ARCH_AARCH64, "\xc0\x03\x5f\xd6"},
        {ARCH_ARMV7 | 8, "\x01\x48\x70\x47\xdf\xe8\x01\xf0\x01\x02\x03\x04"},
        {ARCH_RISCV64, "\x82\x80"},
    };
    FOR_EACH_IN_ARRAY (sample, samples) {
        struct buffer *input = input_add(seeds, (struct bytes){&sample->arch, 1});
        piece_add(input, bytes_of_text(sample->code));
        buffer_print(input, "    1000:\tvaddph zmm0,zmm0,zmm1 # a remark\n    1006:\tnop\n");
    }
}

const struct fuzz_target shell_targets[] = {
    {"shell", run_shell, seed_shell, 100},
    {"assembly", run_assembly, seed_assembly, 200},
    {0},
};
