/* What the options and the helpers of one compile or link show of how it did its work. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "toolchains/build_systems.h"
#include "toolchains/programs.h"

/* Its texts are interned, and null where the option was not given. */
typedef struct {
    const Tool *tool;
    BuildSystem system;
    double cpu_s; /* with its helpers, but not Clang's compiles of sources that it then links */

    const char *lto;          /* "-flto=thin", or rustc's "lto=fat" */
    const char *partitioning; /* "-flto-partition=one" */
    bool has_one_codegen_unit;
    bool optimises;    /* rustc, as far as machine code */
    bool only_checks;  /* rustc */
    GArray *modules_s; /* of double: the CPU time that each object that it links took to compile */

    const char *slow_linker; /* "BFD ld" or "gold" */
    double linker_cpu_s;
    bool has_gcc_plugin;
    bool has_llvm_plugin;

    GArray *partitions_s;    /* of double: the CPU time of each, under GCC's LTO */
    double partition_bytes;  /* the most that one needed */
    int32_t partition_slots; /* of the make that ran them, or 0 where there was none */
} ToolchainRun;

typedef struct {
    double cpu_s;
    double threads; /* that were runnable, on average */
    double peak_bytes;
} HelperUse;

ToolchainRun toolchain_run_new(char *const *argv, BuildSystem system, double cpu_s);
void toolchain_run_clear(ToolchainRun *run);

/* For each program that it ran, in order. It is one of them itself. */
void toolchain_run_add_helper(ToolchainRun *run, char *const *argv, HelperUse use);
/* For a compile whose object it links. That decides the kind of LTO, whatever the link is told. */
void toolchain_run_read_compile(ToolchainRun *run, char *const *argv);

/* Whether the linker's own time is spent compiling, as under Clang's LTO. */
bool compiles_in_linker(const ToolchainRun *run);
