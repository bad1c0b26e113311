#include "formats/in_order.h"

#include "os/parallel.h"

enum { SHARE_ITEMS = 1024, WAVE_SHARES = 32 };

struct wave {
    item_speller *spell;
    const void *context;
    size_t first, count;
    struct buffer texts[WAVE_SHARES];
};

static void spell_share(void *context, size_t share)
{
    struct wave *wave = context;
    /* A copy, or the cores would contend for the cache line of neighbouring buffers. */
    struct buffer text = wave->texts[share];
    text.size = 0;
    size_t first = wave->first + share * SHARE_ITEMS;
    for (size_t index = first; index < MIN(first + SHARE_ITEMS, wave->count); index++)
        wave->spell(wave->context, index, &text);
    wave->texts[share] = text;
}

void write_in_order(FILE *out, size_t count, item_speller *spell, const void *context)
{
    struct wave wave = {spell, context, .count = count};
    for (; wave.first < count && !ferror(out); wave.first += (size_t)WAVE_SHARES * SHARE_ITEMS) {
        size_t shares = MIN((count - wave.first + SHARE_ITEMS - 1) / SHARE_ITEMS, WAVE_SHARES);
        parallel_for(shares, spell_share, &wave);
        for (const struct buffer *text = wave.texts; text < wave.texts + shares; text++)
            if (text->size)
                fwrite(text->data, 1, text->size, out);
    }
    FOR_EACH_IN_ARRAY (text, wave.texts)
        buffer_cleanup(text);
}
