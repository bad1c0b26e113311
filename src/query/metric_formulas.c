/*
 * The sources: TMA_Metrics-full.csv, E-core_TMA_Metrics.csv and Atom_TMA.csv of intel/perfmon;
 * data/pmu/cpu of Arm's telemetry-solution; the pipeline.json of each Zen in the pmu-events of
 * Linux. A share is a fraction here. Keys that are no kind of metric are steps on the way to one.
 */
#include "query/metric_kinds.h"

#include <stddef.h>

#define FOUR_WIDE_ALONE "sandy-bridge skylake"
#define FOUR_WIDE_SMT "sandy-bridge-smt skylake-smt"
#define FOUR_WIDE FOUR_WIDE_ALONE " " FOUR_WIDE_SMT
#define P_CORES "ice-lake golden-cove lion-cove"
#define E_CORES "tremont gracemont crestmont skymont"
#define ZEN "zen-4 zen-5"
#define NEOVERSE_2 "neoverse-v2 neoverse-n2 neoverse-n2-r0p2"
#define NEOVERSE_3 "neoverse-v3 neoverse-n3"
#define NEOVERSE "neoverse-v1 " NEOVERSE_2 " " NEOVERSE_3

const struct metric_formula metric_formulas[] = {
    {FOUR_WIDE " tremont", "width", "4"},
    {"ice-lake gracemont neoverse-n2 neoverse-n2-r0p2 neoverse-n3", "width", "5"},
    {"crestmont zen-4", "width", "6"},
    {"skymont zen-5 neoverse-v1 neoverse-v2", "width", "8"},
    {"neoverse-v3", "width", "10"},

    /*
     * With SMT a thread owns half of the core while its sibling runs, and all of it otherwise. Only
     * a privileged user may count for both threads at once.
     */
    {FOUR_WIDE_SMT, "owned",
     "(1 + cpu_clk_unhalted.one_thread_active / cpu_clk_unhalted.ref_xclk) / 2"},
    {FOUR_WIDE_SMT, "all_slots", "width * cycles * owned"},
    {FOUR_WIDE_SMT, "recovery", "int_misc.recovery_cycles_any / 2"},
    {FOUR_WIDE_SMT, "recovery", "int_misc.recovery_cycles * owned"},
    {FOUR_WIDE_ALONE, "recovery", "int_misc.recovery_cycles"},
    {FOUR_WIDE_ALONE " " E_CORES " " ZEN " " NEOVERSE, "all_slots", "width * cycles"},
    {FOUR_WIDE, "retiring", "uops_retired.retire_slots / all_slots"},
    {FOUR_WIDE, "front_end_bound", "idq_uops_not_delivered.core / all_slots"},
    {FOUR_WIDE, "bad_speculation",
     "(uops_issued.any - uops_retired.retire_slots + width * recovery) / all_slots"},
    {FOUR_WIDE, "back_end_bound",
     "1 - front_end_bound - (uops_issued.any + width * recovery) / all_slots"},

    /* The group that `slots` leads cannot sample, so only the whole run has its events. */
    {P_CORES, "group_sum",
     "topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound"},
    {P_CORES, "all_slots", "slots"},
    {P_CORES, "all_slots", "topdown.slots_p"},
    {"ice-lake golden-cove", "dropped", "int_misc.uop_dropping"},
    {"ice-lake", "cleared", "width * int_misc.clears_count"},
    {"lion-cove", "dropped", "0"},
    {"golden-cove lion-cove", "cleared", "0"},
    {P_CORES, "retiring", "topdown-retiring / group_sum"},
    {P_CORES, "retiring", "uops_retired.slots / all_slots"},
    {P_CORES, "front_end_bound", "topdown-fe-bound / group_sum - dropped / all_slots"},
    {P_CORES, "front_end_bound", "(idq_bubbles.core - dropped) / all_slots"},
    {P_CORES, "back_end_bound", "topdown-be-bound / group_sum + cleared / all_slots"},
    {P_CORES, "back_end_bound", "(topdown.backend_bound_slots + cleared) / all_slots"},
    {P_CORES " gracemont", "bad_speculation", "1 - front_end_bound - back_end_bound - retiring"},

    {E_CORES, "retiring", "topdown_retiring.all / all_slots"},
    {E_CORES, "front_end_bound", "topdown_fe_bound.all / all_slots"},
    {E_CORES, "back_end_bound", "topdown_be_bound.all / all_slots"},
    {"tremont crestmont skymont", "bad_speculation", "topdown_bad_speculation.all / all_slots"},

    {ZEN, "retiring", "ex_ret_ops / all_slots"},
    {ZEN, "front_end_bound", "de_no_dispatch_per_slot.no_ops_from_frontend / all_slots"},
    {ZEN, "bad_speculation", "(de_src_op_disp.all - ex_ret_ops) / all_slots"},
    {ZEN, "back_end_bound", "de_no_dispatch_per_slot.backend_stalls / all_slots"},
    {ZEN, "smt_contention", "de_no_dispatch_per_slot.smt_contention / all_slots"},

    /* Up to r0p2, an N2 counts one stalled front-end slot too many in each cycle. */
    {"neoverse-n2-r0p2", "overcount", "cycles"},
    {"neoverse-v1 neoverse-v2 neoverse-n2 " NEOVERSE_3, "overcount", "0"},
    /* The cycles after a misprediction, which the stall events put down to either end. */
    {"neoverse-v1", "front_flush", "4 * br_mis_pred / cycles"},
    {NEOVERSE_2, "front_flush", "br_mis_pred / cycles"},
    {NEOVERSE_3, "front_flush", "stall_frontend_flush / cycles"},
    {NEOVERSE_2, "back_flush", "3 * br_mis_pred / cycles"},
    {"neoverse-v1 " NEOVERSE_3, "back_flush", "0"},
    {NEOVERSE, "used", "1 - (stall_slot - overcount) / all_slots"},
    {NEOVERSE, "retiring", "used * op_retired / op_spec"},
    {NEOVERSE, "front_end_bound", "(stall_slot_frontend - overcount) / all_slots - front_flush"},
    {NEOVERSE, "bad_speculation", "used - retiring + front_flush + back_flush"},
    {NEOVERSE, "back_end_bound", "stall_slot_backend / all_slots - back_flush"},

    /* Arm publishes no formula for the A53: these add up its own stall events. */
    {"cortex-a53", "front_end_stalls",
     "(other_iq_dep_stall + ic_dep_stall + iutlb_dep_stall + decode_dep_stall) / cycles"},
    {"cortex-a53", "back_end_stalls",
     "(other_interlock_stall + agu_dep_stall + simd_dep_stall + ld_dep_stall + st_dep_stall + "
     "stall_sb_full) / cycles"},

    {NULL, "cpi", "cycles / instructions"},
    {NULL, "cpi", "cycles:u / instructions:u"},
    {NULL, "cpi", "cycles:k / instructions:k"},
    {NULL, "front_end_stalls", "stall_frontend / cycles"},
    {NULL, "front_end_stalls", "stalled-cycles-frontend / cycles"},
    {NULL, "back_end_stalls", "stall_backend / cycles"},
    {NULL, "back_end_stalls", "stalled-cycles-backend / cycles"},
    {NULL, "branch_miss_ratio", "br_mis_pred_retired / br_retired"},
    {NULL, "branch_miss_ratio", "br_mis_pred / br_pred"},
    {NULL, "branch_miss_ratio", "branch-misses / branches"},
    {NULL, "l1d_miss_ratio", "l1d_cache_refill / l1d_cache"},
    {NULL, "l1d_miss_ratio", "L1-dcache-load-misses / L1-dcache-loads"},
    {NULL, "l1i_miss_ratio", "l1i_cache_refill / l1i_cache"},
    {NULL, "l2_miss_ratio", "l2d_cache_refill / l2d_cache"},
    {NULL, "cache_miss_ratio", "cache-misses / cache-references"},
    {NULL, "branch_mpki", "branch-misses / instructions"},
    {NULL, "cache_mpki", "cache-misses / instructions"},
    {NULL, "dtlb_mpki", "dtlb_walk / instructions"},
    {NULL, "dtlb_mpki", "l1d_tlb_refill / instructions"},
    {NULL, "dtlb_mpki", "dTLB-load-misses / instructions"},
    {NULL, "itlb_mpki", "itlb_walk / instructions"},
    {NULL, "itlb_mpki", "l1i_tlb_refill / instructions"},
    {NULL, "itlb_mpki", "iTLB-load-misses / instructions"},
    {0},
};
