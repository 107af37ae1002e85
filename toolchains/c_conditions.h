/* Guesses when the code under an #if is compiled, without knowing any macro. */
#pragma once

#include "toolchains/include_line.h"

typedef struct {
    IncludeCondition condition;
    int standard;         /* as in IncludeLine */
    bool is_disabled;     /* by `#if 0` */
    bool needs_extension; /* of the instruction set, which compilers leave off by default */
} Branch;

typedef struct {
    Branch taken;
    Branch otherwise;
} Branches;

/* `expression` is the rest of the line. `is_negated` is for #ifndef. */
Branches branches_of(const char *expression, bool is_negated);
/* When code is compiled that is under both. */
Branch branch_within(Branch outer, Branch inner);
