#include "target/processes.h"

#include "os/process.h"
#include "target/shell.h"

/* USER_HZ, which is the same on every architecture that has a collector. */
#define TICK_NS (10 * NS_PER_MS)

/*
 * The fields of stat are those of proc(5), less two. A process chooses its name and arguments, so
 * they lose their line ends, and cannot pass for another's line. The counts keep the answer
 * within what a shell may send.
 */
static const char script[] =
    "[ -r /etc/passwd ] &&\n"
    "  while IFS=: read -r name _ id _; do echo \"user $id $name\"; done </etc/passwd\n"
    "count=0; [ -r /proc/self/stat ] && echo self\n"
    "for path in /proc/[0-9]*; do\n"
    "  stat=; uid=\n"
    "  while IFS= read -r line; do stat=\"$stat$line\"; done <$path/stat || continue\n"
    "  set -- ${stat##*) }\n"
    "  [ \"${21:-0}\" != 0 ] || [ \"${18:-0}\" -gt 1 -a \"$1\" = Z ] || continue\n"
    "  while read -r key uid _; do [ \"$key\" = Uid: ] && break; done <$path/status\n"
    "  [ $path != /proc/$$ -a $path != /proc/$PPID -a $((count += 1)) -le 4096 ] || continue\n"
    "  name=${stat#*(}\n"
    "  printf 'process %s\\n' \"${path#/proc/} $uid ${18} ${12} ${13} ${name%)*}\"\n"
    "  words=$(tr '\\000\\n' '  ' <$path/cmdline)\n"
    "  [ $count -le 1024 ] && width=500 || width=80\n"
    "  printf \"command %.${width}s\\n\" \"$words\"\n"
    "done; true";

struct listing {
    u64_vector user_ids;
    string_list user_names;
    process_list *processes;
    bool awaits_command, sees_itself;
};

static void listing_cleanup(struct listing *listing)
{
    vector_free(&listing->user_ids);
    string_list_cleanup(&listing->user_names);
}

static bool take_number(char **rest, uint64_t *out)
{
    const char *word = strsep(rest, " ");
    return word && text_to_u64(word, out);
}

static char *user_name(const struct listing *listing, uint64_t id)
{
    for (size_t i = 0; i < listing->user_ids.count; i++)
        if (listing->user_ids.items[i] == id)
            return xstrdup(listing->user_names.items[i]);
    return xasprintf("%llu", (unsigned long long)id);
}

static bool take_process(struct listing *listing, char *rest)
{
    struct target_process process = {0};
    uint64_t uid, user_ticks, kernel_ticks;
    if (!take_number(&rest, &process.pid) || !take_number(&rest, &uid) ||
        !take_number(&rest, &process.thread_count) || !take_number(&rest, &user_ticks) ||
        !take_number(&rest, &kernel_ticks) || !rest)
        return false;
    process.cpu_ns = (user_ticks + kernel_ticks) * TICK_NS;
    process.name = target_quote(bytes_of_text(rest));
    process.user = user_name(listing, uid);
    process.command = xstrdup("");
    vector_push(listing->processes, process);
    return true;
}

static void take_line(struct listing *listing, char *rest)
{
    const char *kind = strsep(&rest, " ");
    uint64_t id;
    if (text_equal(kind, "user") && take_number(&rest, &id) && rest) {
        vector_push(&listing->user_ids, id);
        string_list_take(&listing->user_names, target_quote(bytes_of_text(rest)));
    } else if (text_equal(kind, "command") && listing->awaits_command && rest) {
        struct target_process *process = vector_last(listing->processes);
        free(process->command);
        process->command = target_quote(bytes_of_text(text_trim(rest)));
    }
    listing->sees_itself |= text_equal(kind, "self");
    listing->awaits_command = text_equal(kind, "process") && take_process(listing, rest);
}

static int process_compare(const void *left, const void *right)
{
    const struct target_process *a = left, *b = right;
    return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : COMPARE(b->pid, a->pid);
}

static struct error *run_script(struct target *target, char **answer)
{
    if (target_is_remote(target)) {
        struct shell shell;
        TRY(shell_open(&shell, target));
        return shell_run(&shell, script, answer);
    }
    SCOPED(buffer) struct buffer output = {0};
    TRY(process_output((char *[]){"/bin/sh", "-c", (char *)script, NULL}, &output));
    *answer = buffer_take_text(&output);
    return NULL;
}

struct error *target_list_processes(struct target *target, process_list *out)
{
    SCOPED(heap) char *answer = NULL;
    TRY(run_script(target, &answer));
    SCOPED(listing) struct listing listing = {.processes = out};
    for (char *rest = answer; rest;)
        take_line(&listing, strsep(&rest, "\n"));
    if (!listing.sees_itself)
        return error_new("cannot list the processes of %s: /proc is not mounted there",
                         target->name);
    vector_sort(out, process_compare);
    return NULL;
}

void process_list_cleanup(process_list *list)
{
    FOR_EACH (process, list) {
        free(process->name);
        free(process->user);
        free(process->command);
    }
    vector_free(list);
}
