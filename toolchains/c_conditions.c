#include "toolchains/c_conditions.h"

#include <stdlib.h>
#include <string.h>

#include "base/word_lists.h"

static const char UNLIKELY_MACROS[] =
    "_GLIBCXX_DEBUG _GLIBCXX_PARALLEL _GLIBCXX_CONCEPT_CHECKS _PSTL_EXECUTION_POLICIES_DEFINED "
    "_WIN32 _WIN64 WIN32 _MSC_VER __APPLE__ __CYGWIN__ __MINGW32__ __FreeBSD__";

static const char EXTENSION_MACROS[] = "__SSE3__ __SSSE3__ __SSE4* __AVX* __BMI* __FMA__ __F16C__ "
                                       "__AES__ __PCLMUL__ __SHA__ __POPCNT__";

/* Those that guard the most code. */
static const char CXX20_MACROS[] = "__cpp_concepts __cpp_lib_concepts __cpp_lib_ranges "
                                   "__cpp_lib_three_way_comparison __cpp_impl_three_way_comparison";

/* The values of __cplusplus, which start with the standard's year. */
static const long STANDARDS[] = {199711, 201103, 201402, 201703, 202002, 202302, 202603};

static int first_standard_from(long version)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(STANDARDS) && STANDARDS[i] < version)
        i++;
    return (int)(STANDARDS[i] / 100);
}

/* `comparison` follows __cplusplus. */
static void compare_standard(Branches *branches, const char *comparison)
{
    char sign = comparison[0];
    if (sign != '<' && sign != '>')
        return;
    bool or_equal = comparison[1] == '=';
    long version = MIN(strtol(comparison + 1 + or_equal, nullptr, 10), INT32_MAX);
    Branch *newer = sign == '>' ? &branches->taken : &branches->otherwise;
    newer->standard = first_standard_from(version + (or_equal == (sign == '<')));
}

/* libstdc++ tests its own feature macros, and names their standard in a comment. */
static int standard_in_comment(const char *line)
{
    const char *remark = strstr(line, "// C++ >= ") ?: strstr(line, "// >= C++");
    if (remark == nullptr)
        return 0;
    long year = strtol(remark + strcspn(remark, "0123456789"), nullptr, 10);
    return year > 0 && year < 100 ? 2000 + (int)year : 0;
}

typedef struct {
    char macro[64];
    bool is_negated;
    const char *rest;
} Term;

static Term term_at(const char *at)
{
    at += strspn(at, " \t(");
    Term term = {.is_negated = *at == '!'};
    at += strspn(at, "! \t(");
    at += g_str_has_prefix(at, "defined") ? strlen("defined") : 0;
    at += strspn(at, " \t(");
    for (size_t i = 0; i + 1 < sizeof term.macro && (g_ascii_isalnum(*at) || *at == '_'); i++)
        term.macro[i] = *at++;
    term.rest = at;
    return term;
}

/* Whether each alternative starts with one. */
static bool needs_extension(Term term)
{
    while (!term.is_negated && matches_listed(term.macro, EXTENSION_MACROS)) {
        const char *other = strstr(term.rest, "||");
        if (other == nullptr)
            return true;
        term = term_at(other + strlen("||"));
    }
    return false;
}

Branches branches_of(const char *expression, bool is_negated)
{
    Term term = term_at(expression);
    term.is_negated ^= is_negated;
    const char *first = term.macro, *at = term.rest;
    Branches branches = {{INCLUDED_MAYBE, .standard = standard_in_comment(at)},
                         {.condition = INCLUDED_MAYBE}};
    if (strcmp(first, "0") == 0)
        branches = (Branches){.taken.is_disabled = true};
    else if (strcmp(first, "__cplusplus") == 0)
        compare_standard(&branches, at + strspn(at, " \t"));
    else if (is_listed(first, CXX20_MACROS))
        branches.taken.standard = 2020;
    else if (is_listed(first, UNLIKELY_MACROS))
        branches.taken.condition = INCLUDED_UNLIKELY;
    if (term.is_negated)
        branches = (Branches){branches.otherwise, branches.taken};
    /* A later term of a conjunction can ask for a standard too. */
    const char *later = strstr(at, "&& __cplusplus >");
    if (later != nullptr)
        compare_standard(&branches, strchr(later, '>'));
    /* The first term alone then does not decide that branch. */
    if (strstr(at, "||") != nullptr)
        branches.taken = (Branch){.condition = INCLUDED_MAYBE};
    if (strstr(at, "&&") != nullptr)
        branches.otherwise = (Branch){.condition = INCLUDED_MAYBE};
    branches.taken.needs_extension = needs_extension(term);
    return branches;
}

Branch branch_within(Branch outer, Branch inner)
{
    return (Branch){MAX(outer.condition, inner.condition), MAX(outer.standard, inner.standard),
                    outer.is_disabled || inner.is_disabled,
                    outer.needs_extension || inner.needs_extension};
}
