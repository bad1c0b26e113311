/* The grids and the stack pane, one node at a time. */
#include "query/choice.h"
#include "query/keys.h"
#include "query/outline.h"
#include "server/readers.h"
#include "server/row_order.h"
#include "symbols/demangle.h"

enum { SHORT_NAME_WIDTH = 70, ROW_LIMIT = 100000, STACK_LIMIT = 100 };

static json_t *json_place(const struct profile *profile, uint32_t file, uint32_t line)
{
    const char *name = path_base_name(profile->files.items[file].path);
    SCOPED(heap) char *place = line ? xasprintf("%s:%u", name, line) : xstrdup(name);
    return json_text(file ? place : "");
}

json_t *json_label(const char *name)
{
    SCOPED(heap) char *label = name_shorten(name, SHORT_NAME_WIDTH);
    return json_text(label);
}

json_t *json_function(const struct profile *profile, uint32_t id)
{
    const struct profile_function *function = &profile->functions.items[id];
    return json_pack("{s:I, s:o, s:o, s:o, s:o}", "id", (json_int_t)id, "label",
                     json_label(function->name), "function",
                     function->kind == FUNCTION_MARKER ? json_null() : json_text(function->name),
                     "module", json_text(profile->modules.items[function->module].name), "place",
                     json_place(profile, function->file, function->line));
}

static char *group_label(const struct outline_row *row, const struct key_facts *facts)
{
    switch (row->key) {
    case KEY_THREAD:
        return xasprintf("%s (%u)", facts->thread->name, facts->thread->tid);
    case KEY_PROCESS:
        return xasprintf("%s (%u)", facts->process->name, facts->process->pid);
    case KEY_MODULE:
        return xstrdup(facts->module->name);
    case KEY_TASK:
        return xstrdup(row->tally->task ? row->tally->task : "(outside any task)");
    case KEY_WAIT_KIND:
        return xstrdup(facts->wait_kind ? facts->wait_kind : "(not waiting)");
    case KEY_WAIT_OBJECT:
        return xstrdup(facts->wait_object ? facts->wait_object : "(no object)");
    case KEY_WAKER:
        return name_shorten(facts->waker ? facts->waker->name : "(no known waker)",
                            SHORT_NAME_WIDTH);
    default:
        return xstrdup(facts->source_path ? path_base_name(facts->source_path) : "(no source)");
    }
}

static json_t *json_group(const struct profile *profile, const struct outline_row *row)
{
    struct key_facts facts = key_facts_of(profile, row->tally);
    json_t *object = json_function(profile, facts.frame->function);
    json_object_set_new(object, "id", json_integer((json_int_t)row->id));
    if (row->key == KEY_SOURCE_LINE && facts.frame->line) {
        json_object_set(object, "place", json_object_get(object, "label"));
        json_object_set_new(object, "label",
                            json_place(profile, facts.frame->file, facts.frame->line));
    }
    if (row->key == KEY_FUNCTION || row->key == KEY_SOURCE_LINE)
        return object;
    SCOPED(heap) char *label = group_label(row, &facts);
    bool is_file = row->key == KEY_SOURCE_FILE;
    json_object_set_new(object, "label", json_text(label));
    json_object_set_new(object, "function", json_null());
    json_object_set_new(object, "module", json_text(is_file ? facts.module->name : ""));
    json_object_set_new(object, "place",
                        json_text(is_file && facts.source_path ? facts.source_path : ""));
    return object;
}

struct error *read_path(const struct exchange *exchange, u64_vector *path)
{
    const char *text = exchange_text(exchange, "path");
    SCOPED(string_list) string_list steps = {0};
    string_list_split(&steps, text ? text : "", ".");
    FOR_EACH (step, &steps) {
        uint64_t id;
        if (!text_to_u64(*step, &id))
            return error_usage("'%s' is no path of ids", text);
        vector_push(path, id);
    }
    return NULL;
}

enum shape_rows { ROWS_CHILDREN, ROWS_FUNCTIONS, ROWS_CALLERS, ROWS_CALLEES };

static const struct shape {
    const char *name, *keys;
    enum call_direction direction;
    enum shape_rows rows;
} shapes[] = {
    {"function", "function", CALLS_UP, ROWS_CHILDREN},
    {"module", "module,function", CALLS_UP, ROWS_CHILDREN},
    {"thread", "thread,function", CALLS_NONE, ROWS_CHILDREN},
    {"process", "process,thread", CALLS_NONE, ROWS_CHILDREN},
    {"source", "source-file,source-line", CALLS_NONE, ROWS_CHILDREN},
    {"task", "task,function", CALLS_UP, ROWS_CHILDREN},
    {"wait-kind", "wait-kind,function", CALLS_UP, ROWS_CHILDREN},
    {"wait-object", "wait-object,function", CALLS_UP, ROWS_CHILDREN},
    {"waker", "waker,function", CALLS_UP, ROWS_CHILDREN},
    {"top-down", "", CALLS_DOWN, ROWS_CHILDREN},
    {"functions", "", CALLS_THROUGH, ROWS_FUNCTIONS},
    {"callers", "", CALLS_THROUGH, ROWS_CALLERS},
    {"callees", "", CALLS_THROUGH, ROWS_CALLEES},
    {0},
};

/* A node of an outline, with the view of its own that a thread's or a process's needs. */
struct node {
    struct outline outline;
    enum shape_rows rows;
    bool *threads;
    struct selection selection;
    struct view view;
};

static void node_cleanup(struct node *node)
{
    vector_free(&node->outline.keys);
    vector_free(&node->outline.path);
    view_cleanup(&node->view);
    free(node->threads);
}

/* Telling both stacks and threads apart would be slow, so the path picks the threads first. */
static struct error *narrow_to_threads(struct node *node, const struct desk *desk)
{
    const struct outline *outline = &node->outline;
    const struct profile *profile = desk->view.profile;
    node->threads = xcalloc(profile->threads.count + 1, sizeof *node->threads);
    for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
        node->threads[thread] = true;
        for (size_t level = 0; level < outline->path.count; level++)
            if (KEYS_OF_THREADS >> outline->keys.items[level] & 1)
                node->threads[thread] &=
                    key_id(profile, &(struct tally){.thread = thread},
                           outline->keys.items[level]) == outline->path.items[level];
    }
    node->selection = desk->selection;
    node->selection.only_threads = node->threads;
    node->outline.view = &node->view;
    return view_open_beside(&node->view, &desk->view, &node->selection, BY_STACK);
}

static struct error *open_node(const struct exchange *exchange, struct desk *desk,
                               bool wants_children, struct node *node)
{
    const char *name = exchange_text(exchange, "shape");
    struct outline *outline = &node->outline;
    size_t shape = 0;
    if (name)
        TRY(CHOOSE("shape", name, shapes, &shape));
    *outline = (struct outline){&desk->view, desk_tree(desk), .direction = shapes[shape].direction};
    node->rows = shapes[shape].rows;
    TRY(key_list_parse(&outline->keys, shapes[shape].keys));
    TRY(read_path(exchange, &outline->path));
    if (!outline->direction)
        outline->path.count = MIN(outline->path.count, outline->keys.count);
    if (view_detail_for(&outline->keys) == BY_STACK)
        return NULL;
    if (key_list_has(&outline->keys, KEY_TASK)) {
        outline->view = desk_task_view(desk);
        return NULL;
    }
    size_t level = outline->path.count;
    bool lists_threads = wants_children && level < outline->keys.count &&
                         KEYS_OF_THREADS >> outline->keys.items[level] & 1;
    outline->view = lists_threads ? desk_thread_view(desk) : &desk->view;
    return level && !lists_threads ? narrow_to_threads(node, desk) : NULL;
}

static bool has_text(const json_t *row, const char *text)
{
    const char *name = json_string_value(json_object_get(row, "function"));
    return strcasestr(json_string_value(json_object_get(row, "label")), text) ||
           (name && strcasestr(name, text));
}

struct error *read_outline(struct exchange *exchange, struct desk *desk)
{
    const struct view *view = &desk->view;
    const char *search = exchange_text(exchange, "search");
    SCOPED(node) struct node node = {0};
    uint64_t limit = ROW_LIMIT, count = 0;
    TRY(exchange_number(exchange, "limit", ROW_LIMIT, &limit));
    TRY(open_node(exchange, desk, true, &node));
    SCOPED(outline_rows)
    struct outline_rows found = node.rows == ROWS_CHILDREN ? outline_children(&node.outline)
                                : node.rows == ROWS_FUNCTIONS
                                    ? outline_functions(&node.outline)
                                    : outline_neighbours(&node.outline, node.rows == ROWS_CALLERS);
    SCOPED(vector) u32_vector order = {0};
    TRY(order_rows(exchange, desk, &found, &order));
    const struct metric_set *metrics = desk_metrics(desk);
    json_t *rows = json_array();
    for (size_t place = 0; place < order.count && (search || place < limit); place++) {
        size_t i = order.items[place];

        const struct outline_row *row = &found.rows.items[i];
        SCOPED(json)
        json_t *object = row->tally ? json_group(view->profile, row)
                                    : json_function(view->profile, (uint32_t)row->id);
        if ((search && !has_text(object, search)) || count++ >= limit)
            continue;
        json_object_set_new(object, "self", json_cost(view, costs_row(&found.self, i)));
        json_object_set_new(object, "total", json_cost(view, costs_row(&found.total, i)));
        json_object_set_new(object, "metrics",
                            json_metric_values(metrics, costs_row(&found.total, i)));
        json_object_set_new(object, "has_children", json_boolean(row->has_children));
        json_array_append(rows, object);
    }
    return exchange_reply(exchange, json_pack("{s:o, s:I, s:o}", "rows", rows, "row_count",
                                              (json_int_t)(search ? count : order.count), "total",
                                              json_cost(view, view->total)));
}

json_t *mention_function(json_t *functions, const struct profile *profile, uint32_t function)
{
    char key[16];
    snprintf(key, sizeof key, "%u", function);
    if (!json_object_get(functions, key))
        json_object_set_new(functions, key, json_function(profile, function));
    return json_integer(function);
}

static json_t *json_calls(json_t *functions, const struct outline *outline, uint64_t call)
{
    const struct call *calls = outline->tree->calls.items;
    json_t *frames = json_array();
    for (; call; call = calls[call].caller)
        json_array_append_new(
            frames, mention_function(functions, outline->view->profile, calls[call].function));
    return frames;
}

static json_t *json_stack(json_t *functions, const struct view *view, uint32_t stack)
{
    const struct profile *profile = view->profile;
    json_t *frames = json_array();
    for (; stack; stack = profile->stacks.items[stack].caller)
        for (uint32_t frame = view_frame(view, stack); frame;
             frame = profile->frames.items[frame].caller)
            json_array_append_new(frames, mention_function(functions, profile,
                                                           profile->frames.items[frame].function));
    return frames;
}

struct error *read_stacks(struct exchange *exchange, struct desk *desk)
{
    const struct view *view = &desk->view;
    SCOPED(node) struct node node = {0};
    uint64_t limit = STACK_LIMIT;
    TRY(exchange_number(exchange, "limit", STACK_LIMIT, &limit));
    TRY(open_node(exchange, desk, false, &node));
    bool wants_wakers = exchange_flag(exchange, "wakers");
    SCOPED(outline_rows)
    struct outline_rows found =
        (wants_wakers ? outline_wakers : outline_stacks)(&node.outline, (size_t)limit);
    json_t *stacks = json_array(), *functions = json_object();
    for (size_t i = 0; i < found.rows.count; i++) {
        const uint64_t *cost = costs_row(&found.total, i);
        uint64_t id = found.rows.items[i].id;
        json_t *frames = wants_wakers ? json_stack(functions, view, (uint32_t)id)
                                      : json_calls(functions, &node.outline, id);
        json_array_append_new(
            stacks, json_pack("{s:o, s:o}", "cost", json_cost(view, cost), "frames", frames));
    }
    return exchange_reply(exchange, json_pack("{s:o, s:I, s:o, s:o}", "stacks", stacks,
                                              "stack_count", (json_int_t)found.count, "total",
                                              json_cost(view, costs_at(&found.sum, 0)), "functions",
                                              functions));
}
