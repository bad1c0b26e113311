#include "formats/exporters.h"

const struct exporter exporters[] = {
    {"folded", "A line for each stack, as flame graph tools read it", "folded",
     "text/plain; charset=utf-8", .write = folded_write},
    {0},
};
