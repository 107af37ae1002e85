#include "toolchains/slow_flags.h"

#include "base/word_lists.h"
#include "toolchains/schedulers.h"

static bool is_rust(const ToolchainRun *run)
{
    return run->tool->parse == parse_rustc && !run->only_checks;
}

static FlagWords match_one_partition(const ToolchainRun *run)
{
    bool matches =
        run->partitions_s->len == 1 && matches_listed(run->partitioning ?: "", "*=one *=none");
    return (FlagWords){matches ? run->partitioning : nullptr, .fix = "-flto-partition=balanced"};
}

static FlagWords match_serial_lto(const ToolchainRun *run)
{
    const char *flag = run->lto ?: "-flto";
    bool asks_for_one = is_listed(flag, "-flto -flto=1");
    bool asks_for_all = is_listed(flag, "-flto=auto -flto=jobserver");
    if (run->partitions_s->len == 0 || run->partition_slots == SLOTS_UNLIMITED || is_rust(run))
        return (FlagWords){};
    if (run->partitions_s->len > 1 && run->partition_slots == 0 && !asks_for_one)
        return (FlagWords){"no make on the PATH", "installing make",
                           "GCC needs it for parallel LTO."};
    return (FlagWords){asks_for_all ? nullptr : flag, .fix = "-flto=auto"};
}

static FlagWords match_full_lto(const ToolchainRun *run)
{
    bool matches = compiles_in_linker(run) && matches_listed(run->lto ?: "", "-flto*") &&
                   !is_listed(run->lto, "-flto=thin");
    return (FlagWords){matches ? run->lto : nullptr, "-flto=thin",
                       run->system == SYSTEM_MESON ? "Set b_lto_mode=thin."
                                                   : "The compiles need it too."};
}

/* Cargo's `lto = true` is rustc's bare `-C lto`. */
static const char *fat_lto_setting(const ToolchainRun *run)
{
    if (!is_rust(run) ||
        !is_listed(run->lto ?: "lto=off", "lto lto=fat lto=yes lto=y lto=on lto=true"))
        return nullptr;
    if (run->system != SYSTEM_CARGO)
        return "-C lto=fat";
    return is_listed(run->lto, "lto") ? "lto = true" : "lto = \"fat\"";
}

static const char IN_PROFILE[] = "Change the profile in Cargo.toml; the program may run slower.";

static FlagWords match_fat_for_thin(const ToolchainRun *run)
{
    return run->system == SYSTEM_CARGO
               ? (FlagWords){fat_lto_setting(run), "lto = \"thin\"", IN_PROFILE}
               : (FlagWords){fat_lto_setting(run), .fix = "-C lto=thin"};
}

static FlagWords match_fat_for_none(const ToolchainRun *run)
{
    return run->system == SYSTEM_CARGO
               ? (FlagWords){fat_lto_setting(run), "lto = false",
                             "Change the profile in Cargo.toml. The program may run slower; lto = "
                             "\"thin\" loses less, and saves less."}
               : (FlagWords){fat_lto_setting(run), "no -C lto", "-C lto=thin saves less."};
}

static FlagWords match_one_unit(const ToolchainRun *run)
{
    if (!is_rust(run) || !run->has_one_codegen_unit)
        return (FlagWords){};
    return run->system == SYSTEM_CARGO
               ? (FlagWords){"codegen-units = 1", "codegen-units = 16", IN_PROFILE}
               : (FlagWords){"-C codegen-units=1", .fix = "-C codegen-units=16"};
}

static FlagWords match_one_optimised_unit(const ToolchainRun *run)
{
    return run->optimises ? match_one_unit(run) : (FlagWords){};
}

/* lld is named first because it takes any linker script, which mold does not. Neither can shorten
 * LTO's compiling, and lld cannot run GCC's. */
static FlagWords match_linker(const ToolchainRun *run, const char *linker)
{
    static const char *const HOW[SYSTEM_COUNT] = {
        [SYSTEM_OTHER] = "mold is about as fast.",
        [SYSTEM_MAKE] = "Add it to LDFLAGS; mold is about as fast.",
        [SYSTEM_CMAKE] = "Set CMAKE_LINKER_TYPE=LLD; mold is about as fast.",
        [SYSTEM_MESON] = "Set CC_LD and CXX_LD to lld; mold is about as fast.",
        [SYSTEM_CARGO] = "Add it to RUSTFLAGS; mold is about as fast.",
    };
    CommandParser *parser = run->tool->parse;
    if (g_strcmp0(run->slow_linker, linker) != 0 || run->partitions_s->len > 0 ||
        compiles_in_linker(run))
        return (FlagWords){};
    if (parser == parse_ld)
        return (FlagWords){linker, "ld.lld", HOW[SYSTEM_OTHER]};
    const char *fix = parser == parse_cc        ? "-fuse-ld=lld"
                      : parser == parse_rustc   ? "-C link-arg=-fuse-ld=lld"
                      : parser == parse_go_tool ? "-ldflags=-extldflags=-fuse-ld=lld"
                                                : "lld";
    bool has_setting = (parser == parse_rustc) == (run->system == SYSTEM_CARGO);
    return (FlagWords){linker, fix,
                       (has_setting ? HOW[run->system] : nullptr) ?: HOW[SYSTEM_OTHER]};
}

static FlagWords match_bfd(const ToolchainRun *run)
{
    return match_linker(run, "BFD ld");
}

static FlagWords match_gold(const ToolchainRun *run)
{
    return match_linker(run, "gold");
}

/* The measurements are CPU seconds on a virtual AMD EPYC. */
const SlowFlag SLOW_FLAGS[] = {
    /* GCC 16 at -O2 made one partition of zlib, which took 2.4, and two of a part of buildstat,
     * which took 2.3 and 2.0. It makes 128 at most. */
    {"serial_lto", match_one_partition, .work = WORK_PARTITIONS, .serial_share = 0.05,
     .cpu_factor = 1, .piece_count = 128, .least_piece_s = 2.3},
    {"serial_lto", match_serial_lto, .work = WORK_PARTITIONS, .cpu_factor = 1,
     .pieces = PIECES_PARTITIONS},

    /* From full to thin under Clang 22, zlib's link went from 1.4 to 1.6, that part's from 1.9
     * to 2.7, and that of generated code up by a tenth. The compiles took no longer. */
    {"full_lto", match_full_lto, .serial_share = 0.05, .cpu_factor = 1.2, .pieces = PIECES_MODULES},

    /* From fat to thin under Rust 1.96, an empty program went from 4.6 to 5.0, a generated one from
     * 16 to 18, and one that uses regex-syntax from 5.6 to 7.4, or to 10 with 16 units. The
     * standard library is one piece of 3.4. Without LTO it is not compiled at all. */
    {"serial_crate", match_fat_for_thin, 1, .serial_share = 0.05, .cpu_factor = 1.3,
     .piece_count = 16, .first_piece_s = 3.4},
    {"serial_crate", match_fat_for_none, 2, .dropped_s = 3.4, .serial_share = 0.2,
     .cpu_factor = 1.2, .piece_count = 6},
    /* From 1 unit to 16, regex-syntax's front end stays at 1.7. Optimised, the rest went from 4.3
     * to 6.0, with up to a fifth in one unit; generated crates' CPU time rose by a tenth to a half.
     * Unoptimised it went from 1.2 to 0.9, and as bitcode for LTO from 2.0 to 1.5. */
    {"serial_crate", match_one_optimised_unit, .serial_share = 0.3, .cpu_factor = 1.4,
     .piece_count = 6},
    {"serial_crate", match_one_unit, .serial_share = 0.55, .cpu_factor = 1, .piece_count = 6},

    /*                            BFD   gold  lld 22  mold 2.40
     * LLVM's x86 back end        2.49  0.96  0.41    0.50
     * buildstat, with -g         0.34  0.21  0.19    0.19
     * a Rust program, with -g    0.32  0.20  0.11    0.12
     * 100,000 generated sections 3.4         0.25
     * What their threads add is not counted. */
    {"slow_linker", match_bfd, .work = WORK_LINKER, .cpu_factor = 0.12, .piece_count = 1,
     .start_up_s = 0.1},
    {"slow_linker", match_gold, .work = WORK_LINKER, .cpu_factor = 0.32, .piece_count = 1,
     .start_up_s = 0.1},
    {},
};
