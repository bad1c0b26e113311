#include "query/metric_kinds.h"

#include <stddef.h>

const char *metric_unit_name(enum metric_unit unit)
{
    static const char *const names[] = {"ratio", "percent", "per-thousand-instructions"};
    return names[unit];
}

/* The thresholds of the top-down shares are Intel's; the others are rules of thumb. */
const struct metric_kind metric_kinds[] = {
    {"cpi", "Cycles per instruction", "CPI", METRIC_RATIO, 0, 2,
     "Instructions wait more than they work: look for cache misses, mispredicted branches and "
     "long chains of dependent operations."},
    {"retiring", "Retiring", "Retiring", METRIC_PERCENT, .resolution = 5},
    {"front_end_bound", "Front-end bound", "Front End", METRIC_PERCENT, 5, 15,
     "The core waits for instructions: make the hot code smaller and keep it together, as "
     "profile-guided and link-time optimization do."},
    {"bad_speculation", "Bad speculation", "Bad Spec.", METRIC_PERCENT, 5, 15,
     "Work is thrown away after wrong guesses: make the hot branches predictable, by sorting the "
     "data, or replace them with arithmetic."},
    {"back_end_bound", "Back-end bound", "Back End", METRIC_PERCENT, 5, 20,
     "The core waits for data or for a busy unit: touch less memory and touch it in order, and "
     "break up divisions and chains of dependent operations."},
    {"smt_contention", "SMT contention", "SMT", METRIC_PERCENT, 5, 20,
     "The core's other hardware thread takes the slots: where latency matters, give this thread "
     "a core of its own."},
    {"front_end_stalls", "Cycles stalled in the front end", "FE Stall", METRIC_PERCENT, 5, 20,
     "The core waits for instructions: make the hot code smaller and its branches predictable."},
    {"back_end_stalls", "Cycles stalled in the back end", "BE Stall", METRIC_PERCENT, 5, 30,
     "The core waits for data or for a result: touch less memory and touch it in order, and "
     "break up chains of dependent operations."},
    {"branch_miss_ratio", "Branches mispredicted", "Br. Miss", METRIC_PERCENT, 1, 5,
     "Make the hot branches predictable, by sorting the data, or replace them with arithmetic."},
    {"l1d_miss_ratio", "L1 data cache misses", "L1D Miss", METRIC_PERCENT, 2, 10,
     "Walk the data in the order in which it lies, and keep what is used together side by side."},
    {"l1i_miss_ratio", "L1 instruction cache misses", "L1I Miss", METRIC_PERCENT, 1, 5,
     "The hot code does not fit the cache: inline and unroll less, or use profile-guided "
     "optimization."},
    /* A high share of few accesses does no harm, so these two have no threshold. */
    {"l2_miss_ratio", "L2 cache misses", "L2 Miss", METRIC_PERCENT, .resolution = 5},
    {"cache_miss_ratio", "Cache misses", "Cache Miss", METRIC_PERCENT, .resolution = 5},
    {"branch_mpki", "Branch misses per 1,000 instructions", "Br. MPKI", METRIC_PER_THOUSAND, 2, 10,
     "Make the hot branches predictable, by sorting the data, or replace them with arithmetic."},
    {"cache_mpki", "Cache misses per 1,000 instructions", "Cache MPKI", METRIC_PER_THOUSAND, 4, 20,
     "The data does not fit the cache: make it smaller, or work through it in blocks that fit."},
    {"dtlb_mpki", "Data TLB misses per 1,000 instructions", "DTLB MPKI", METRIC_PER_THOUSAND, 2, 10,
     "The data is spread over many pages: pack it more tightly, or use huge pages."},
    {"itlb_mpki", "Code TLB misses per 1,000 instructions", "ITLB MPKI", METRIC_PER_THOUSAND, 1, 5,
     "The hot code is spread over many pages: order the functions by use, or link statically."},
    {0},
};
