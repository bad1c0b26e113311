/*
 * The sources: mapfile.csv and the event lists of intel/perfmon; data/pmu/cpu of Arm's
 * telemetry-solution; the pmu-events of Linux for AMD and the Cortex cores.
 */
#include "events/cpu_table.h"

static const char intel[] = "GenuineIntel-6-", arm[] = "0x41-0x";

#define X86_MISSES " branch-misses cache-misses"

static const char four_wide[] = "uops_issued.any=10e uops_retired.retire_slots=2c2 "
                                "idq_uops_not_delivered.core=19c" X86_MISSES;
#define SMT_CLOCKS "cpu_clk_unhalted.one_thread_active=23c cpu_clk_unhalted.ref_xclk=13c "
#define SANDY_BRIDGE_RECOVERY "int_misc.recovery_cycles=100030d"
#define SKYLAKE_RECOVERY "int_misc.recovery_cycles=10d"
static const char sandy_bridge_models[] = "2a 2d 3a 3e 3c 3f 45 46 3d 47 4f 56",
                  skylake_models[] = "4e 5e 55 8e 9e a5 a6";

static const char p_core[] = "topdown.slots_p=1a4 topdown.backend_bound_slots=2a4 "
                             "uops_retired.slots=2c2 idq_bubbles.core=19c" X86_MISSES;
static const char golden_cove[] = "int_misc.uop_dropping=10ad";

static const char e_core[] = "topdown_fe_bound.all=71 topdown_be_bound.all=74" X86_MISSES;
static const char gracemont[] = "topdown_retiring.all=c2",
                  crestmont[] = "topdown_retiring.all=72 topdown_bad_speculation.all=73";

static const char zen[] =
    "ex_ret_ops=c1 de_src_op_disp.all=7aa de_no_dispatch_per_slot.no_ops_from_frontend=1000001a0 "
    "de_no_dispatch_per_slot.backend_stalls=100001ea0 "
    "de_no_dispatch_per_slot.smt_contention=1000060a0" X86_MISSES;

static const char neoverse[] =
    "op_retired=3a op_spec=3b stall_slot_backend=3d "
    "stall_slot_frontend=3e stall_slot=3f l1d_cache_refill=3 l1d_cache=4";
static const char mispredictions[] = "br_mis_pred=10", flushes[] = "stall_frontend_flush=8162";
static const char arm_caches[] = "l1d_cache_refill=3 l1d_cache=4 l1i_cache_refill=1 l1i_cache=14 "
                                 "l2d_cache_refill=17 l2d_cache=16";
#define CORTEX "br_mis_pred=10 br_pred=12 l1d_tlb_refill=5 l1i_tlb_refill=2"

const struct cpu_row cpu_table[] = {
    {"sandy-bridge-smt", intel, sandy_bridge_models, four_wide,
     SMT_CLOCKS "int_misc.recovery_cycles_any=120030d " SANDY_BRIDGE_RECOVERY,
     .condition = WITH_SMT},
    {"sandy-bridge", intel, sandy_bridge_models, four_wide, .more_events = SANDY_BRIDGE_RECOVERY},
    {"skylake-smt", intel, skylake_models, four_wide,
     SMT_CLOCKS "int_misc.recovery_cycles_any=20010d " SKYLAKE_RECOVERY, .condition = WITH_SMT},
    {"skylake", intel, skylake_models, four_wide, .more_events = SKYLAKE_RECOVERY},
    {"ice-lake", intel, "6a 6c 7d 7e 8c 8d a7", p_core,
     "int_misc.uop_dropping=100d int_misc.clears_count=104010d", ON_ANY_PMU, true},
    {"golden-cove", intel, "8f cf ad ae", p_core, golden_cove, ON_ANY_PMU, true},
    {"golden-cove", intel, "97 9a b7 ba bf aa ac b5", p_core, golden_cove, ON_P_CORES, true},
    {"lion-cove", intel, "bd c5 c6 cc d5 e5", p_core, "", ON_P_CORES, true},

    {"tremont", intel, "86 96 9c", e_core,
     .more_events = "topdown_retiring.all=c2 topdown_bad_speculation.all=673"},
    {"gracemont", intel, "be", e_core, .more_events = gracemont},
    {"gracemont", intel, "97 9a b7 ba bf", e_core, gracemont, .condition = ON_E_CORES},
    {"crestmont", intel, "af b6", e_core, .more_events = crestmont},
    {"crestmont", intel, "aa ac b5", e_core, crestmont, .condition = ON_E_CORES},
    {"crestmont", intel, "c5", e_core, crestmont, .condition = ON_LOW_POWER_CORES},
    {"skymont", intel, "bd c5 c6",
     "topdown_fe_bound.all=19c topdown_be_bound.all=2a4 topdown_retiring.all=2c2 "
     "topdown_bad_speculation.all=73" X86_MISSES,
     "", .condition = ON_E_CORES},

    /* By the first digit of the model; family 25's others are Zen 3. */
    {"zen-4", "AuthenticAMD-25-", "1 6 7 8 9 a", zen, .more_events = ""},
    {"zen-5", "AuthenticAMD-26-", "0 1 2 4 6 7", zen, .more_events = ""},

    {"neoverse-v1", arm, "d40", neoverse, .more_events = mispredictions},
    {"neoverse-v2", arm, "d4f", neoverse, .more_events = mispredictions},
    {"neoverse-v3", arm, "d84", neoverse, .more_events = flushes},
    {"neoverse-n2-r0p2", arm, "d49-r0p0 d49-r0p1 d49-r0p2", neoverse,
     .more_events = mispredictions},
    {"neoverse-n2", arm, "d49", neoverse, .more_events = mispredictions},
    {"neoverse-n3", arm, "d8e", neoverse, .more_events = flushes},
    {"neoverse-n1", arm, "d0c", arm_caches,
     .more_events = "stall_frontend=23 stall_backend=24 br_mis_pred_retired=22 br_retired=21 "
                    "dtlb_walk=34 itlb_walk=35"},
    {"cortex-a53", arm, "d03", arm_caches,
     .more_events = "other_iq_dep_stall=e0 ic_dep_stall=e1 iutlb_dep_stall=e2 decode_dep_stall=e3 "
                    "other_interlock_stall=e4 agu_dep_stall=e5 simd_dep_stall=e6 ld_dep_stall=e7 "
                    "st_dep_stall=e8 stall_sb_full=c7 " CORTEX},
    {"cortex-a72", arm, "d08", arm_caches, .more_events = CORTEX},

    {"generic", "", "",
     "stalled-cycles-frontend stalled-cycles-backend branches cache-references L1-dcache-loads "
     "L1-dcache-load-misses dTLB-load-misses iTLB-load-misses" X86_MISSES,
     .more_events = ""},
};
