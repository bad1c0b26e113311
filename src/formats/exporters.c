#include "formats/exporters.h"

const struct exporter exporters[] = {
    {"folded", "A line for each stack, as flame graph tools read it", folded_write},
    {0},
};
