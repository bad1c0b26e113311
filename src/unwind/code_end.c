#include "unwind/code_end.h"

#include "base/hash.h"
#include "unwind/arch.h"

enum { STEP_LIMIT = 1 << 16, PATH_LIMIT = 1024, PADDING_LIMIT = 64 };

struct path {
    struct machine machine;
    uint64_t first_resume_addr; /* after its first call; 0 if it has made none */
};

struct survey {
    const struct image *code;
    const struct unwind_arch *methods;
    const struct function_symbol *function;
    void *tool;
    uint64_t limit_addr;
    struct map reached;
    struct map labels; /* the targets of jumps that cannot be plain tail calls */
    VECTOR(struct path) paths;
};

static struct machine machine_at(const struct survey *survey, uint64_t elf_addr)
{
    return machine_start(elf_addr, survey->function->is_thumb);
}

/* Also moves the pc past the instruction. */
static struct instruction run_step(struct survey *survey, struct machine *machine)
{
    struct bytes bytes = image_bytes_at(survey->code, machine->pc);
    struct instruction step = bytes.size ? survey->methods->execute(machine, bytes, &survey->tool)
                                         : (struct instruction){.flow = FLOW_LOST};
    machine->pc += step.size;
    return step;
}

static bool runs_on(struct instruction step)
{
    return step.size && (step.is_conditional || step.flow == FLOW_NEXT || step.flow == FLOW_CALL);
}

/* Past a call that never returns lies another function, whose return does not fit our frame. */
static bool is_own_return(const struct survey *survey, const struct machine *machine)
{
    const struct arch *arch = survey->code->arch;
    struct value sp = machine->registers[arch->sp_register];
    int32_t popped = survey->methods->link_register == NO_REGISTER ? arch->word_size : 0;
    return machine->registers[SAVED_PC_REGISTER].kind != VALUE_UNKNOWN && sp.kind == VALUE_SUM &&
           sp.base == arch->sp_register && sp.offset == popped;
}

static void note_call(struct survey *survey, struct path *path, uint64_t target)
{
    /* i686 code calls its next instruction to learn its own address. */
    if (target == path->machine.pc && survey->code->arch->id == ARCH_I686)
        return;
    if (target >= path->machine.pc)
        survey->limit_addr = MIN(survey->limit_addr, target);
    if (!path->first_resume_addr)
        path->first_resume_addr = path->machine.pc;
    if (survey->methods->link_register != NO_REGISTER)
        machine_forget(&path->machine, (unsigned)survey->methods->link_register);
}

static void note_jump(struct survey *survey, struct path path, struct instruction jump)
{
    if (jump.is_conditional || jump.target < path.machine.pc)
        map_put(&survey->labels, jump.target, 1);
    path.machine.pc = jump.target;
    if (survey->paths.count < PATH_LIMIT)
        vector_push(&survey->paths, path);
}

static void follow_path(struct survey *survey, struct path path)
{
    struct machine *machine = &path.machine;
    while (machine->pc >= survey->function->start && machine->pc < survey->limit_addr &&
           !map_get(&survey->reached, machine->pc) && survey->reached.count < STEP_LIMIT) {
        map_put(&survey->reached, machine->pc, 1);
        struct machine skipped = *machine;
        struct instruction step = run_step(survey, machine);
        if (step.flow == FLOW_CALL)
            note_call(survey, &path, step.target);
        if (step.flow == FLOW_JUMP)
            note_jump(survey, path, step);
        if (step.flow == FLOW_RETURN && path.first_resume_addr && !is_own_return(survey, machine))
            survey->limit_addr = MIN(survey->limit_addr, path.first_resume_addr);
        if (!runs_on(step))
            return;
        if (step.flow == FLOW_RETURN)
            memcpy(machine->registers, skipped.registers, sizeof skipped.registers);
    }
}

/* Where the function goes on after a return or a jump, perhaps past padding; or 0. */
static uint64_t find_continuation(struct survey *survey, uint64_t elf_addr)
{
    struct machine machine = machine_at(survey, elf_addr);
    while (!map_get(&survey->reached, machine.pc))
        if (machine.pc - elf_addr >= PADDING_LIMIT || run_step(survey, &machine).flow != FLOW_NEXT)
            return 0;
    return map_get(&survey->labels, machine.pc) ? machine.pc : 0;
}

/* What a jump reaches beyond foreign code is another function's. */
static uint64_t end_of_first_stretch(struct survey *survey)
{
    struct machine machine = machine_at(survey, survey->function->start);
    while (machine.pc < survey->limit_addr && map_get(&survey->reached, machine.pc)) {
        struct instruction step = run_step(survey, &machine);
        if (runs_on(step))
            continue;
        uint64_t next = step.size ? find_continuation(survey, machine.pc) : 0;
        if (!next)
            break;
        machine.pc = next;
    }
    return MIN(machine.pc, survey->limit_addr);
}

uint64_t find_code_end(const struct image *code, const struct function_symbol *function)
{
    struct survey survey = {code, unwind_arch_of(code->arch), function,
                            .limit_addr = function->end};
    vector_push(&survey.paths, (struct path){machine_at(&survey, function->start), 0});
    while (survey.paths.count)
        follow_path(&survey, survey.paths.items[--survey.paths.count]);
    uint64_t end = end_of_first_stretch(&survey);
    if (survey.tool)
        survey.methods->release_tool(survey.tool);
    map_cleanup(&survey.reached);
    map_cleanup(&survey.labels);
    vector_free(&survey.paths);
    return MAX(end, function->start + 1);
}
