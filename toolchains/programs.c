#include "toolchains/programs.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

#define TOOLCHAIN                                                                                 \
    "(^|[/-])(g?cc|[cg]\\+\\+|xgcc|xg\\+\\+|clang(\\+\\+|-cl)?|cc1.*|gfortran|flang|nvcc|hipcc"   \
    "|ic[xc]|icp[xc]|em(cc|\\+\\+)|as|ld(64)?(\\..*)?|lld(-link)?|mold|collect2|lto1|lto-wrapper" \
    "|ar|ranlib|rustc|rustdoc|clippy-driver|swiftc|javac|kotlinc|ghc|ldc2|zig|cgo|s?ccache"       \
    "|distcc|icecc)(-[0-9.]+)?$|(^|/)(compile|link|asm)$"

static GRegex *toolchain;

static void compile_toolchain(void)
{
    toolchain = g_regex_new(TOOLCHAIN, G_REGEX_RAW, 0, nullptr);
}

bool is_toolchain_program(const char *program)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_toolchain);
    return g_regex_match(toolchain, program, 0, nullptr);
}

/* Without its folder, and without a version such as the 3.11 of python3.11. */
static bool is_among(const char *program, const char *const *names)
{
    g_autofree char *name = g_path_get_basename(program);
    name[strcspn(name, "0123456789.")] = '\0';
    return g_strv_contains(names, name);
}

bool never_traces(const char *program)
{
    static const char *const DRIVERS[] = {"sh",   "dash",    "bash",    "ash",   "ksh",   "mksh",
                                          "zsh",  "busybox", "make",    "gmake", "bmake", "ninja",
                                          "samu", "cmake",   "cargo",   "xargs", "find",  "awk",
                                          "gawk", "mawk",    "timeout", "flock", nullptr};
    return is_among(program, DRIVERS) || is_toolchain_program(program);
}

bool is_interpreter(const char *program)
{
    static const char *const INTERPRETERS[] = {"python", "pypy",   "perl", "ruby",
                                               "node",   "luajit", "php",  nullptr};
    return is_among(program, INTERPRETERS);
}
