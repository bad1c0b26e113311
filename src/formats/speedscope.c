/* speedscope's own format (file-format-spec.ts in its source): a sampled profile for each thread.
 */
#include "base/version.h"
#include "formats/table_data.h"
#include "formats/viewer.h"

#include <inttypes.h>

struct speedscope {
    FILE *out;
    const struct view *view;
    u32_vector functions; /* the file's frames */
    uint32_t *frame_of;   /* by function, plus one */
    shown_frame_list shown;
};

static void append_decimal(struct buffer *text, uint32_t number)
{
    if (number >= 10)
        append_decimal(text, number / 10);
    buffer_u8(text, (uint8_t)('0' + number % 10));
}

static void spell_stack(struct speedscope *file, uint32_t stack, struct buffer *text)
{
    view_list_frames(file->view, stack, &file->shown);
    text->size = 0;
    FOR_EACH (shown, &file->shown) {
        uint32_t function = file->view->profile->frames.items[shown->frame].function;
        if (!file->frame_of[function]) {
            vector_push(&file->functions, function);
            file->frame_of[function] = (uint32_t)file->functions.count;
        }
        if (text->size)
            buffer_u8(text, ',');
        append_decimal(text, file->frame_of[function] - 1);
    }
}

/* Neighbours with the same functions become one sample, as speedscope would make them anyway. */
static void write_samples(struct speedscope *file, struct thread_moments run)
{
    SCOPED(buffer) struct buffer stack = {0}, last = {0};
    SCOPED(vector) u64_vector weights = {0};
    fputs("\"samples\":[", file->out);
    for (const struct moment *moment = run.items; moment < run.items + run.count; moment++) {
        spell_stack(file, moment->stack, &stack);
        if (weights.count && bytes_equal(buffer_bytes(&stack), buffer_bytes(&last))) {
            *vector_last(&weights) += moment->weight;
            continue;
        }
        fprintf(file->out, "%s[%s]", weights.count ? "," : "", buffer_text(&stack));
        vector_push(&weights, moment->weight);
        last.size = 0;
        buffer_append(&last, buffer_bytes(&stack));
    }
    fputs("],\"weights\":[", file->out);
    FOR_EACH (weight, &weights)
        fprintf(file->out, "%s%" PRIu64, weight == weights.items ? "" : ",", *weight);
    putc(']', file->out);
}

static void write_profile(struct speedscope *file, struct thread_moments run)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "none", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
    const struct profile *profile = file->view->profile;
    SCOPED(heap)
    char *thread = viewer_thread_title(profile, run.count ? run.items->thread : NO_THREAD);
    SCOPED(heap) char *name = xasprintf("%s: %s", thread, viewer_event_name(file->view));
    fputs("{\"type\":\"sampled\",\"name\":", file->out);
    json_write_text(file->out, name);
    fprintf(file->out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",",
            units[viewer_unit(file->view)], thread_moments_weight(run));
    write_samples(file, run);
    putc('}', file->out);
}

/* Without a source file, the module tells apart two functions of one name. */
static void write_frame(FILE *out, const struct profile *profile,
                        const struct profile_function *function)
{
    fputs("{\"name\":", out);
    json_write_text(out, function->name);
    if (function->file || function->module) {
        fputs(",\"file\":", out);
        json_write_text(out, function->file ? profile->files.items[function->file].path
                                            : profile->modules.items[function->module].name);
    }
    if (function->file && function->line)
        fprintf(out, ",\"line\":%" PRIu32, function->line);
    putc('}', out);
}

/* Returns the index of the heaviest. speedscope cannot open a file without a profile. */
static size_t write_profiles(struct speedscope *file)
{
    SCOPED(vector) moment_list moments = {0};
    view_list_moments(file->view, &moments);
    size_t count = 0, heaviest = 0;
    uint64_t most = 0;
    for (struct thread_moments run = {0}; moments_next_thread(&moments, &run); count++) {
        fputs(count ? ",\n" : "", file->out);
        write_profile(file, run);
        uint64_t weight = thread_moments_weight(run);
        heaviest = weight > most ? count : heaviest;
        most = MAX(most, weight);
    }
    if (!count)
        write_profile(file, (struct thread_moments){&(struct moment){0}, 0});
    return heaviest;
}

struct error *speedscope_write(FILE *out, const struct export_source *source)
{
    const struct profile *profile = source->view->profile;
    SCOPED(heap) uint32_t *frame_of = xcalloc(profile->functions.count + 1, sizeof *frame_of);
    struct speedscope file = {out, source->view, .frame_of = frame_of};
    SCOPED(heap) char *title = viewer_title(source);
    viewer_warn_of_order(source);
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"sonde@" SONDE_VERSION "\",\"name\":",
          out);
    json_write_text(out, title);
    fputs(",\n\"profiles\":[", out);
    size_t heaviest = write_profiles(&file);
    fprintf(out, "],\n\"activeProfileIndex\":%zu,\"shared\":{\"frames\":[", heaviest);
    FOR_EACH (function, &file.functions) {
        fputs(function == file.functions.items ? "" : ",\n", out);
        write_frame(out, profile, &profile->functions.items[*function]);
    }
    fputs("]}}\n", out);
    vector_free(&file.functions);
    vector_free(&file.shown);
    return NULL;
}
