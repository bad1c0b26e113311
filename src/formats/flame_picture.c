#include "formats/flame_picture.h"

#include "formats/markup.h"
#include "formats/viewer.h"
#include "symbols/demangle.h"

#include <jansson.h>

/* The legend and the note on thin calls stand above the boxes. */
enum { TOP = 2 * FLAME_ROW + 6, PADDING = 4, BASELINE = 13 };
enum { MODULE_COLOURS = 6, LEGEND_NAME_WIDTH = 24, TOOLTIP_WIDTH = 200, SHORTEST_LABEL = 4 };

/* Of flame.css's monospaced font. */
#define CHARACTER_WIDTH 6.7

struct painter {
    FILE *out;
    struct flame_cut *cut;
    const struct profile *profile;
    u32_vector coloured; /* the heaviest modules outside the kernel */
};

static bool is_kernel(const struct profile *profile, uint32_t module)
{
    uint32_t kind = profile->modules.items[module].kind;
    return kind == MODULE_KERNEL || kind == MODULE_DRIVER;
}

static const struct profile_function *function_of(const struct painter *painter,
                                                  const struct flame_box *box)
{
    static const struct profile_function root = {.name = "all", FUNCTION_MARKER};
    uint32_t id = painter->cut->tree.calls.items[box->call].function;
    return box->call ? &painter->profile->functions.items[id] : &root;
}

static const char *module_name(const struct painter *painter, uint32_t module)
{
    return module ? painter->profile->modules.items[module].name : "";
}

/* By the area of their boxes, so that a module that only calls others has a colour too. */
static void choose_colours(struct painter *painter)
{
    const struct profile *profile = painter->profile;
    SCOPED(heap) double *areas = xcalloc(profile->modules.count + 1, sizeof *areas);
    FOR_EACH (box, &painter->cut->boxes)
        areas[function_of(painter, box)->module] += (double)box->total;
    for (areas[0] = 0; painter->coloured.count < MODULE_COLOURS;) {
        uint32_t best = 0;
        for (uint32_t module = 1; module < profile->modules.count; module++)
            if (areas[module] > areas[best] && !is_kernel(profile, module))
                best = module;
        if (!best)
            return;
        vector_push(&painter->coloured, best);
        areas[best] = 0;
    }
}

/* A class of flame.css. */
static const char *colour_of(const struct painter *painter, const struct profile_function *function)
{
    static const char *const colours[MODULE_COLOURS] = {"m0", "m1", "m2", "m3", "m4", "m5"};
    if (function->kind == FUNCTION_MARKER)
        return "other";
    FOR_EACH (module, &painter->coloured)
        if (*module == function->module)
            return colours[module - painter->coloured.items];
    if (function->module)
        return is_kernel(painter->profile, function->module) ? "kernel" : "other";
    return painter->coloured.count ? "other" : colours[0];
}

static void write_key(FILE *out, const char *colour, const char *name)
{
    SCOPED(heap) char *shorter = name_shorten(name, LEGEND_NAME_WIDTH);
    fprintf(out, "<tspan class=\"key %s\">■ </tspan>", colour);
    markup_element(out, "tspan", "%s\u2003", shorter);
}

static void write_legend(const struct painter *painter)
{
    FILE *out = painter->out;
    fprintf(out, "<text class=\"legend\" y=\"%d\">", BASELINE);
    FOR_EACH (module, &painter->coloured)
        write_key(out, colour_of(painter, &(struct profile_function){.module = *module}),
                  module_name(painter, *module));
    bool has_kernel = false;
    FOR_EACH (box, &painter->cut->boxes)
        has_kernel |= text_equal(colour_of(painter, function_of(painter, box)), "kernel");
    if (has_kernel)
        write_key(out, "kernel", "kernel");
    fprintf(out, "</text>\n<text class=\"legend note\" y=\"%d\">", FLAME_ROW + BASELINE);
    if (painter->cut->thin_weight)
        markup_element(
            out, "tspan",
            "Dashed boxes stand for calls too thin or too deep to draw: %s of the total ends in "
            "them.",
            viewer_share(painter->cut->thin_weight, painter->cut->boxes.items[0].total).text);
    fputs("</text>\n", out);
}

/* "sort" for "void app::List<int>::sort<bool>(int)". */
static char *innermost_name(const char *name)
{
    SCOPED(heap) char *bare = name_without_parameters(name);
    const char *start = bare;
    for (size_t at = 0, depth = 0; bare[at]; at++) {
        depth += bare[at] == '<';
        depth -= depth && bare[at] == '>';
        if (!depth && text_starts_with(bare + at, "::") && bare[at + 2])
            start = bare + at + 2;
    }
    size_t length = text_starts_with(start, "operator") ? 0 : strcspn(start, "<");
    return length ? xasprintf("%.*s", (int)length, start) : xstrdup(*start ? start : name);
}

/* The longest form that fits; failing that, the one whose start says the most. */
static char *label_of(const char *name, size_t width)
{
    SCOPED(heap) char *label = name_shorten(name, width);
    return text_starts_with(label, "...") ? innermost_name(name) : TAKE(label);
}

struct shape {
    uint64_t start, weight;
    uint32_t depth;
    const char *colour, *name, *module;
};

static void write_shape(const struct painter *painter, struct shape shape)
{
    FILE *out = painter->out;
    uint64_t total = painter->cut->boxes.items[0].total;
    double percent = percent_of(shape.weight, total);
    /* A nested <svg> clips its label, whatever font the reader has. */
    fprintf(out, "<svg class=\"box %s\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\">",
            shape.colour, percent_of(shape.start, total), TOP + shape.depth * FLAME_ROW, percent,
            FLAME_ROW);
    SCOPED(heap) char *name = markup_printable(shape.name);
    SCOPED(heap) char *tooltip = name_shorten(name, TOOLTIP_WIDTH);
    markup_element(out, "title", "%s (%s, %s%s%.*s)", tooltip,
                   viewer_figure(painter->cut->view, shape.weight).text,
                   viewer_share(shape.weight, total).text, *shape.module ? ", " : "", TOOLTIP_WIDTH,
                   shape.module);
    fputs("<rect width=\"100%\" height=\"100%\"/>", out);
    double room = (percent / 100 * FLAME_WIDTH - 2 * PADDING) / CHARACTER_WIDTH;
    if (room >= SHORTEST_LABEL || room >= (double)strlen(name)) {
        SCOPED(heap) char *label = label_of(name, (size_t)room);
        fprintf(out, "<text x=\"%d\" y=\"%d\">", PADDING, BASELINE);
        markup_clip(out, label, (size_t)room);
        fputs("</text>", out);
    }
    fputs("</svg>\n", out);
}

/* A caller's thin callees come first, then the others, then its own cost. */
static void write_boxes(const struct painter *painter)
{
    SCOPED(heap) uint64_t *starts = xcalloc(painter->cut->drawn_rows + 1, sizeof *starts);
    FOR_EACH (box, &painter->cut->boxes) {
        if (!box->is_drawn)
            continue;
        const struct profile_function *function = function_of(painter, box);
        uint64_t start = starts[box->depth];
        write_shape(painter,
                    (struct shape){start, box->total, box->depth, colour_of(painter, function),
                                   function->name, module_name(painter, function->module)});
        if (box->thin)
            write_shape(painter,
                        (struct shape){start, box->thin, box->depth + 1, "thin", "thin calls", ""});
        starts[box->depth] += box->total;
        starts[box->depth + 1] = start + box->thin;
    }
}

static json_t *json_weight(uint64_t weight)
{
    return weight <= INT64_MAX ? json_integer((json_int_t)weight) : json_real((double)weight);
}

/* Its colour, its module, then its name and ever shorter forms of that. */
static json_t *json_function(const struct painter *painter, const struct profile_function *function)
{
    static const size_t widths[] = {SIZE_MAX, 80, 40, 20, 4};
    SCOPED(heap) char *name = markup_printable(function->name);
    SCOPED(heap) char *printable = markup_printable(module_name(painter, function->module));
    SCOPED(heap) char *module = name_shorten(printable, TOOLTIP_WIDTH);
    json_t *row = json_pack("[s, s]", colour_of(painter, function), module);
    size_t last_length = SIZE_MAX;
    FOR_EACH_IN_ARRAY (width, widths) {
        SCOPED(heap) char *form = label_of(name, *width);
        if (strlen(form) < last_length)
            json_array_append_new(row, json_string(form));
        last_length = MIN(last_length, strlen(form));
    }
    return row;
}

static json_t *json_call(struct flame_cut *cut, const struct flame_box *box, uint64_t function)
{
    const struct view *view = cut->view;
    json_t *row = json_pack("[I, I, o, o]", (json_int_t)box->depth, (json_int_t)function,
                            json_weight(box->total), json_weight(box->self));
    const uint64_t *cost = costs_row(&cut->tree.total, box->call);
    if (view->stalls && view->weight == view->stalls + WALL_TIME) {
        json_array_append_new(row, json_weight(cost[view->stalls + WAIT_TIME]));
        json_array_append_new(row, json_weight(cost[view->stalls + PREEMPTED_TIME]));
    }
    return row;
}

static void write_metadata(const struct painter *painter)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
    struct flame_cut *cut = painter->cut;
    json_t *functions = json_array(), *calls = json_array();
    SCOPED(map) struct map places = {0}; /* in `functions`, plus one */
    FOR_EACH (box, &cut->boxes) {
        const struct profile_function *function = function_of(painter, box);
        if (!map_get(&places, (uintptr_t)function)) {
            json_array_append_new(functions, json_function(painter, function));
            map_put(&places, (uintptr_t)function, json_array_size(functions));
        }
        json_array_append_new(calls,
                              json_call(cut, box, map_get(&places, (uintptr_t)function) - 1));
    }
    json_t *data = json_pack("{s:s, s:{s:i, s:i, s:i, s:i, s:f}, s:o, s:o}", "unit",
                             units[viewer_unit(cut->view)], "geometry", "top", TOP, "row",
                             FLAME_ROW, "padding", PADDING, "baseline", BASELINE, "character",
                             CHARACTER_WIDTH, "functions", functions, "calls", calls);
    SCOPED(heap) char *text = json_dumps(data, JSON_COMPACT);
    json_decref(data);
    fputs("<metadata>", painter->out);
    markup_escape(painter->out, bytes_of_text(text));
    fputs("</metadata>\n", painter->out);
}

struct buffer flame_picture_script(void)
{
    struct buffer script = {0};
    buffer_append(&script, markup_file("calls.js"));
    buffer_append(&script, markup_file("flame.js"));
    return script;
}

size_t flame_picture_height(const struct flame_cut *cut)
{
    return TOP + cut->drawn_rows * FLAME_ROW;
}

void flame_picture_write(FILE *out, struct flame_cut *cut, const char *placing)
{
    struct painter painter = {.out = out, cut, cut->view->profile};
    fprintf(out, "<svg class=\"flame\" %s height=\"%zu\">\n", placing, flame_picture_height(cut));
    if (cut->boxes.items[0].total) {
        choose_colours(&painter);
        write_metadata(&painter);
        write_legend(&painter);
        fputs("<g class=\"boxes\">\n", out);
        write_boxes(&painter);
        fputs("</g>\n", out);
    } else {
        fprintf(out, "<text class=\"legend\" y=\"%d\">No samples to draw</text>\n", BASELINE);
    }
    fputs("</svg>\n", out);
    vector_free(&painter.coloured);
}
