#include "toolchains/toolchain_run.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/schedulers.h"

/* BFD has one thread. An `ld` with more than this is another linker under its name. */
constexpr double MOST_BFD_THREADS = 1.1;

static void read_lto_options(ToolchainRun *run, char *const *argv)
{
    for (; *argv != nullptr; argv++) {
        if (matches_listed(*argv, "-flto -flto=*"))
            run->lto = g_intern_string(*argv);
        else if (strcmp(*argv, "-fno-lto") == 0)
            run->lto = nullptr;
        else if (g_str_has_prefix(*argv, "-flto-partition="))
            run->partitioning = g_intern_string(*argv);
    }
}

static void read_rustc_options(ToolchainRun *run, char *const *argv)
{
    bool emits_bitcode = false;
    for (; *argv != nullptr; argv++) {
        const char *emit = option_value(&argv, "--emit");
        const char *value = option_value(&argv, "-C") ?: option_value(&argv, "--codegen") ?: "";
        run->only_checks = emit != nullptr ? strstr(emit, "link") == nullptr : run->only_checks;
        run->optimises |= strcmp(*argv, "-O") == 0;
        emits_bitcode |= strcmp(value, "linker-plugin-lto") == 0;
        if (matches_listed(value, "lto lto=*"))
            run->lto = g_intern_string(value);
        else if (g_str_has_prefix(value, "codegen-units="))
            run->has_one_codegen_unit = g_str_has_suffix(value, "=1");
        else if (g_str_has_prefix(value, "opt-level="))
            run->optimises = !g_str_has_suffix(value, "=0");
    }
    run->optimises &= !emits_bitcode;
}

ToolchainRun toolchain_run_new(char *const *argv, BuildSystem system, double cpu_s)
{
    ToolchainRun run = {program_identify(argv).tool, system, cpu_s,
                        .modules_s = g_array_new(false, false, sizeof(double)),
                        .partitions_s = g_array_new(false, false, sizeof(double))};
    if (run.tool->parse == parse_rustc)
        read_rustc_options(&run, argv);
    else
        read_lto_options(&run, argv);
    return run;
}

void toolchain_run_clear(ToolchainRun *run)
{
    g_array_unref(run->modules_s);
    g_array_unref(run->partitions_s);
}

static bool has_word(char *const *argv, const char *patterns)
{
    while (*argv != nullptr && !matches_listed(*argv, patterns))
        argv++;
    return *argv != nullptr;
}

static void add_linker(ToolchainRun *run, char *const *argv, HelperUse use)
{
    const char *name = path_name(argv[0]);
    run->has_gcc_plugin |= has_word(argv, "*liblto_plugin.so");
    run->has_llvm_plugin |= has_word(argv, "*LLVMgold.so");
    bool is_bfd = matches_listed(name, "*ld.bfd") ||
                  (matches_listed(name, "ld *-ld") && use.threads <= MOST_BFD_THREADS);
    if (is_bfd || matches_listed(name, "*ld.gold")) {
        run->slow_linker = is_bfd ? "BFD ld" : "gold";
        run->linker_cpu_s += use.cpu_s;
    }
}

/* lto-wrapper runs lto1 to cut the program up, and then lto1 and the assembler on each partition:
 * one after another, or through a make, which it gives a -j unless there is a jobserver. */
void toolchain_run_add_helper(ToolchainRun *run, char *const *argv, HelperUse use)
{
    const char *name = path_name(argv[0] ?: "");
    GArray *partitions_s = run->partitions_s;
    if (strcmp(name, "lto1") == 0 && !has_word(argv, "-fwpa -fwpa=*")) {
        g_array_append_val(partitions_s, use.cpu_s);
        run->partition_bytes = MAX(run->partition_bytes, use.peak_bytes);
    } else if (matches_listed(name, "as *-as") && partitions_s->len > 0) {
        g_array_index(partitions_s, double, partitions_s->len - 1) += use.cpu_s;
    } else if (argv[0] != nullptr && g_strcmp0(argv[1], "-cc1") == 0) {
        g_array_append_val(run->modules_s, use.cpu_s);
        run->cpu_s -= use.cpu_s;
    } else if (is_listed(name, "make gmake")) {
        run->partition_slots =
            scheduler_slots_given(scheduler_named(name), argv) ?: SLOTS_UNLIMITED;
    } else if (matches_listed(name, "ld ld.* *-ld *ld.bfd *ld.gold *ld.lld *mold")) {
        add_linker(run, argv, use);
    }
}

void toolchain_run_read_compile(ToolchainRun *run, char *const *argv)
{
    ToolchainRun compile = {};
    read_lto_options(&compile, argv);
    /* GCC's -flto=N is the link's to choose. */
    if (run->partitions_s->len == 0 || run->lto == nullptr)
        run->lto = compile.lto ?: run->lto;
    run->partitioning = run->partitioning ?: compile.partitioning;
}

bool compiles_in_linker(const ToolchainRun *run)
{
    return run->has_llvm_plugin || (g_str_has_prefix(run->lto ?: "", "-flto") &&
                                    !run->has_gcc_plugin && run->partitions_s->len == 0);
}
