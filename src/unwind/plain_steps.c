#include "unwind/plain_steps.h"

#include "unwind/walk.h"

_Static_assert(ARCH_COUNT << 2 <= 1 << STEP_MODE_BITS, "a step's tag has no room for the mode");

void step_table_grow(struct step_table *table)
{
    enum { FIRST_CAPACITY = 256 };
    SCOPED(heap) struct plain_step *old = table->slots;
    size_t capacity = old ? table->mask + 1 : 0;
    table->mask = (old ? 2 * capacity : FIRST_CAPACITY) - 1;
    table->slots = xcalloc(table->mask + 1, sizeof *table->slots);
    for (size_t i = 0; i < capacity; i++) {
        struct step_key key = {old[i].file_offset, old[i].tag_and_shape >> SHAPE_BITS};
        if (old[i].site)
            *step_table_find(table, key) = old[i];
    }
}

void step_table_cleanup(struct step_table *table)
{
    free(table->slots);
    vector_free(&table->shapes);
    map_cleanup(&table->shape_ids);
}

static bool is_slot(const struct restore *restore)
{
    return restore->kind == RESTORE_AT_OFFSET && restore->operand < 0 &&
           restore->operand > INT16_MIN;
}

static bool find_shape(const struct code_site *site, const struct arch *arch,
                       struct frame_shape *shape)
{
    const struct rule *rule = &site->rule;
    int fp = frame_pointer_register(arch), sp = arch->sp_register;
    /* Both are judged by more of the snapshot than a plain frame reads. */
    if (rule->splits_thread || (site->is_generated && !site->follows_call))
        return false;
    if (rule->kind != RULE_STEP) {
        *shape = (struct frame_shape){.is_last = true, .stop = (uint8_t)stop_at_rule(rule)};
        return true;
    }
    *shape = (struct frame_shape){rule->cfa_offset, .uses_fp = rule->cfa_register == fp};
    if (rule->is_signal_frame || rule->sp_is_too_low || rule->cfa_expression ||
        (rule->cfa_register != sp && !shape->uses_fp) || rule->return_register == sp ||
        rule->return_register == fp)
        return false;
    for (size_t i = 0; i < rule->restore_count; i++) {
        const struct restore *restore = &rule->restores[i];
        int16_t *slot = restore->number == rule->return_register ? &shape->return_offset
                        : restore->number == fp                  ? &shape->fp_offset
                                                                 : NULL;
        if (slot && (*slot || !is_slot(restore)))
            return false;
        if (slot)
            *slot = (int16_t)restore->operand;
        if (restore->number == sp && (restore->kind != RESTORE_IS_OFFSET || restore->operand))
            return false;
    }
    return shape->return_offset;
}

static uint32_t intern_shape(struct step_table *table, struct frame_shape shape)
{
    /* Negated, the two offsets take 15 bits each. */
    uint64_t key = shape.is_last ? shape.stop
                                 : (uint64_t)(uint32_t)shape.cfa_offset << 32 |
                                       (uint64_t)-shape.return_offset << 16 |
                                       (uint64_t)-shape.fp_offset << 1 | shape.uses_fp;
    if (!table->shapes.count)
        vector_resize(&table->shapes, NOT_PLAIN + 1);
    if (!map_get(&table->shape_ids, key) && table->shapes.count < 1 << SHAPE_BITS) {
        map_put(&table->shape_ids, key, table->shapes.count);
        vector_push(&table->shapes, shape);
    }
    return (uint32_t)map_get(&table->shape_ids, key);
}

struct plain_step step_table_add(struct step_table *table, struct step_key key,
                                 struct code_site *site, const struct arch *arch)
{
    struct frame_shape shape;
    uint32_t shape_id = find_shape(site, arch, &shape) ? intern_shape(table, shape) : NOT_PLAIN;
    if (++table->count * 3 > table->mask * 2)
        step_table_grow(table);
    return *step_table_find(table, key) =
               (struct plain_step){site, key.file_offset, key.tag << SHAPE_BITS | shape_id};
}
