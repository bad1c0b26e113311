#include "finalize/jit_index.h"

#include "base/text.h"

#include <inttypes.h>

#define TOTAL_SIZE_LIMIT (UINT64_C(4) << 30)
/* A stranger's capture must not take all memory with a few pieces at far offsets. */
enum { GAP_SIZE_LIMIT = 256 << 20 };
enum { DOUBT_PERCENT = 5, FORK_DEPTH_LIMIT = 64, BYTECODE_HEADER_LIMIT = 80 };

void jit_index_add(struct jit_index *index, const struct code_piece *piece, struct bytes bytes)
{
    struct jit_process *process = map_get_pointer(&index->processes, piece->process);
    if (!process)
        map_put_pointer(&index->processes, piece->process, process = xcalloc(1, sizeof *process));
    if (piece->parent) {
        process->parent = piece->parent;
        process->born_ns = piece->born_ns;
    }
    if (!bytes.size)
        return;
    if (!map_get(&index->file_rows, piece->file)) {
        vector_push(&index->files, (struct jit_file){.last = *piece});
        map_put(&index->file_rows, piece->file, index->files.count);
    }
    struct jit_file *file = &index->files.items[map_get(&index->file_rows, piece->file) - 1];
    size_t before = file->bytes.size;
    uint64_t gap = piece->offset - MIN(piece->offset, before);
    if (index->total_size > TOTAL_SIZE_LIMIT || gap > GAP_SIZE_LIMIT - index->gap_size ||
        !jit_file_add(file, piece, bytes))
        index->damage.bad_records++;
    else
        index->gap_size += gap;
    index->total_size += file->bytes.size - before;
}

static struct jit_answer find_entry(const struct jit_index *index, uint64_t runtime_addr)
{
    struct jit_process *process = map_get_pointer(&index->processes, index->process_id);
    uint64_t time_ns = index->time_ns;
    for (size_t depth = 0; process && depth < FORK_DEPTH_LIMIT; depth++) {
        struct jit_answer answer = jit_code_find(&process->code, runtime_addr, time_ns);
        /* What a parent announced after the fork is not in the child. */
        if (answer.entry && (!depth || answer.entry->since_ns <= time_ns))
            return answer;
        time_ns = process->born_ns;
        process = process->parent ? map_get_pointer(&index->processes, process->parent) : NULL;
    }
    return (struct jit_answer){0};
}

static struct generated_code reach(struct jit_index *index, struct jit_answer answer)
{
    struct jit_entry *entry = answer.entry;
    if (!entry)
        return (struct generated_code){0};
    if (!entry->handle) {
        vector_push(&index->reached, entry);
        entry->handle = (uint32_t)index->reached.count;
    }
    index->named_stacks += !index->is_named;
    index->doubtful_stacks += answer.is_doubtful && !index->is_doubtful;
    index->is_named = true;
    index->is_doubtful |= answer.is_doubtful;
    return (struct generated_code){entry->handle, entry->start, entry->size, entry->code};
}

static struct generated_code find_code(void *context, uint64_t runtime_addr)
{
    return reach(context, find_entry(context, runtime_addr));
}

static bool name_has(const struct jit_entry *entry, const char *part)
{
    return entry && memmem(entry->name.data, entry->name.size, part, strlen(part));
}

/* V8's map lists a function's bytecode, which starts after the header of the array that holds it.
 */
static struct generated_code find_bytecode(void *context, uint64_t pc, uint64_t array_addr,
                                           bool *is_trampoline)
{
    const struct jit_entry *runner = find_entry(context, pc).entry;
    *is_trampoline = name_has(runner, ":InterpreterEnt");
    if (!*is_trampoline && !name_has(runner, "BytecodeHandler:"))
        return (struct generated_code){0};
    for (uint64_t header = 1; header < BYTECODE_HEADER_LIMIT; header++) {
        struct jit_answer answer = find_entry(context, array_addr + header);
        if (answer.entry && answer.entry->start == array_addr + header &&
            name_has(answer.entry, ":~"))
            return reach(context, answer);
    }
    return (struct generated_code){0};
}

void jit_index_read(struct jit_index *index, struct unwinder *unwinder)
{
    FOR_EACH (file, &index->files) {
        struct jit_process *process = map_get_pointer(&index->processes, file->last.process);
        jit_file_read(file, &process->code, &index->damage);
    }
    if (index->files.count)
        unwinder_set_generated(unwinder,
                               (struct generated_source){find_code, find_bytecode, index});
}

void jit_index_focus(struct jit_index *index, const struct decoded_thread *thread,
                     const struct stack *stack, uint64_t time_ns)
{
    index->process_id = thread ? thread->process->id : 0;
    if (stack->snapshot)
        index->arch = stack->snapshot->arch->id;
    index->time_ns = time_ns;
    index->is_named = index->is_doubtful = false;
}

void jit_index_add_notices(const struct jit_index *index, struct profile *profile)
{
    const struct jit_damage *damage = &index->damage;
    bool doubts = index->doubtful_stacks * 100 >= index->named_stacks * DOUBT_PERCENT;
    const struct {
        uint64_t count;
        const char *what, *effect;
    } notices[] = {
        {damage->bad_lines, "perf map lines that are not START SIZE NAME", "they were skipped"},
        {damage->bad_records, "malformed jitdump records", "they were skipped"},
        {damage->cut_files, "perf map or jitdump files that are cut short or damaged",
         "what came before was read, and later code may have no name or its forerunner's"},
        {damage->bad_line_tables, "jitdump line tables that make no sense",
         "their functions have no lines"},
        {damage->untimed_records,
         "jitdump records with a clock other than the monotonic or the TSC",
         "they count from when they were written"},
        {doubts ? index->doubtful_stacks : 0,
         "stacks whose generated code a perf map named only later, or renamed at about that time",
         "such a name is wrong if the address was reused; jitdump has exact times"},
    };
    FOR_EACH_IN_ARRAY (notice, notices) {
        SCOPED(heap)
        char *text = xasprintf("%s: %" PRIu64 "; %s", notice->what, notice->count, notice->effect);
        if (notice->count)
            profile_add_notice(profile, text);
    }
}

void jit_index_cleanup(struct jit_index *index)
{
    FOR_EACH (file, &index->files)
        jit_file_cleanup(file);
    FOR_EACH_ENTRY (entry, &index->processes) {
        struct jit_process *process = map_entry_pointer(entry);
        jit_code_cleanup(&process->code);
        free(process);
    }
    vector_free(&index->files);
    vector_free(&index->reached);
    map_cleanup(&index->file_rows);
    map_cleanup(&index->processes);
}
