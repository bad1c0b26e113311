#include "query/metric_program.h"

#include "query/metric_kinds.h"

#include <math.h>

enum { DEEPEST = 32 };

struct compiler {
    const struct metric_scope *scope;
    metric_program *program;
    const char *at;
};

static bool compile_sum(struct compiler *compiler);

static bool compile_key(const struct metric_scope *scope, const char *key, metric_program *program)
{
    size_t start = program->count;
    for (const struct metric_formula *formula = metric_formulas; formula->key; formula++) {
        if (!text_equal(formula->key, key) ||
            (formula->cores && !text_has_word(formula->cores, scope->core)))
            continue;
        if (compile_sum(&(struct compiler){scope, program, formula->text}))
            return true;
        program->count = start;
    }
    return false;
}

static bool compile_name(const struct metric_scope *scope, const char *name,
                         metric_program *program)
{
    if (compile_key(scope, name, program))
        return true;
    const struct event_reading *event = event_reading_find(scope->events, scope->pmu, name);
    if (!event || (scope->need >= NEED_COUNTED && event->is_absent) ||
        (scope->need == NEED_SAMPLED && !event->is_sampled))
        return false;
    vector_push(program,
                (struct metric_step){'e', .event = (size_t)(event - scope->events->list.items)});
    return true;
}

/* Returns the next character, and passes it, if it is one of these. */
static char take_one_of(struct compiler *compiler, const char *characters)
{
    compiler->at += strspn(compiler->at, " ");
    if (!*compiler->at || !strchr(characters, *compiler->at))
        return 0;
    return *compiler->at++;
}

static bool compile_factor(struct compiler *compiler)
{
    if (take_one_of(compiler, "("))
        return compile_sum(compiler) && take_one_of(compiler, ")");
    SCOPED(heap) char *word = xasprintf("%.*s", (int)strcspn(compiler->at, " )"), compiler->at);
    compiler->at += strlen(word);
    uint64_t number;
    if (!text_to_u64(word, &number))
        return compile_name(compiler->scope, word, compiler->program);
    vector_push(compiler->program, (struct metric_step){'n', .number = (double)number});
    return true;
}

static bool compile_chain(struct compiler *compiler, const char *operators,
                          bool (*compile_operand)(struct compiler *))
{
    if (!compile_operand(compiler))
        return false;
    for (char action; (action = take_one_of(compiler, operators));) {
        if (!compile_operand(compiler))
            return false;
        vector_push(compiler->program, (struct metric_step){.action = action});
    }
    return true;
}

static bool compile_product(struct compiler *compiler)
{
    return compile_chain(compiler, "*/", compile_factor);
}

static bool compile_sum(struct compiler *compiler)
{
    return compile_chain(compiler, "+-", compile_product);
}

metric_program metric_program_for(const struct metric_scope *scope, const char *key)
{
    metric_program program = {0};
    compile_key(scope, key, &program);
    return program;
}

static double operate(char action, double left, double right)
{
    switch (action) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return right == 0 ? NAN : left / right;
    }
}

double metric_program_run(const metric_program *program, const double *counts)
{
    double stack[DEEPEST] = {NAN};
    size_t depth = 0;
    FOR_EACH (step, program) {
        if (step->action == 'n' || step->action == 'e') {
            stack[depth++] = step->action == 'n' ? step->number : counts[step->event];
        } else if (depth >= 2) {
            depth--;
            stack[depth - 1] = operate(step->action, stack[depth - 1], stack[depth]);
        }
    }
    return stack[0];
}
