#include "profile/lacks.h"

#include "base/text.h"

static const struct {
    const char *key, *text;
} lacks[LACK_COUNT] = {
    [LACKS_TIME] = {"time", "timestamps"},
    [LACKS_THREADS] = {"threads", "threads"},
    [LACKS_STACKS] = {"stacks", "call stacks"},
    [LACKS_LINES] = {"lines", "source lines"},
    [LACKS_MODULES] = {"modules", "modules"},
    [LACKS_ADDRESSES] = {"addresses", "addresses"},
    [LACKS_CPUS] = {"cpus", "CPU numbers"},
    [LACKS_SAMPLE_COUNTS] = {"sample-counts", "sample counts"},
    [LACKS_CODE] = {"code", "machine code"},
};

const char *lack_key(enum lack lack)
{
    return lacks[lack].key;
}

const char *lack_text(enum lack lack)
{
    return lacks[lack].text;
}

bool profile_lacks(const struct profile *profile, enum lack lack)
{
    const char *key = lack_key(lack);
    for (const char *word = profile_property(profile, "lacks"); *word; word += *word == ',') {
        size_t length = strcspn(word, ",");
        if (length == strlen(key) && text_starts_with(word, key))
            return true;
        word += length;
    }
    return false;
}

bool profile_is_imported(const struct profile *profile)
{
    return *profile_property(profile, "imported_format");
}

bool profile_is_made(const struct profile *profile)
{
    return !profile->run.capture_size && profile_is_imported(profile);
}
