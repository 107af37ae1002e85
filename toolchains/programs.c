#include "toolchains/programs.h"

#include <glib.h>

#define TOOLCHAIN                                                                                 \
    "(^|[/-])(g?cc|[cg]\\+\\+|xgcc|xg\\+\\+|clang(\\+\\+|-cl)?|cc1.*|gfortran|flang|nvcc|hipcc"   \
    "|ic[xc]|icp[xc]|em(cc|\\+\\+)|as|ld(64)?(\\..*)?|lld(-link)?|mold|collect2|lto1|lto-wrapper" \
    "|ar|ranlib|rustc|rustdoc|swiftc|javac|kotlinc|ghc|ldc2|zig|compile|link|asm|cgo|s?ccache"    \
    "|distcc|icecc)(-[0-9.]+)?$"

bool is_toolchain_program(const char *program)
{
    static GRegex *toolchain;
    if (g_once_init_enter(&toolchain))
        g_once_init_leave(&toolchain, g_regex_new(TOOLCHAIN, G_REGEX_RAW, 0, NULL));
    return g_regex_match(toolchain, program, 0, NULL);
}
