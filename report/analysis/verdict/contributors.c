#include "report/analysis/verdict/contributors.h"

#include "base/order.h"

/* Each figure of a recording is sane, but the sums of a crafted one need not be. */
constexpr int64_t LARGEST_AMOUNT = INT64_MAX / 2;

Contributor *contributors_add(GArray *contributors, int64_t amount, const Invocation *invocation)
{
    g_array_append_vals(contributors, &(Contributor){amount, .invocation = invocation}, 1);
    return contributor_at(contributors, contributors->len - 1);
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const Contributor *)b)->amount, ((const Contributor *)a)->amount);
}

GArray *contributors_sort(GArray *contributors)
{
    g_array_sort(contributors, largest_first);
    return contributors;
}

int64_t contributors_sum(const GArray *contributors, size_t first)
{
    int64_t sum = 0;
    for (size_t i = first; i < contributors->len; i++)
        sum = MIN(sum + contributor_at(contributors, i)->amount, LARGEST_AMOUNT);
    return sum;
}

Tally tally_start(void)
{
    return (Tally){contributors_new(), g_hash_table_new(g_str_hash, g_str_equal)};
}

void tally_add(Tally *tally, const char *name, const Invocation *invocation, int64_t amount)
{
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(tally->positions, name));
    if (position == 0) {
        contributors_add(tally->contributors, 0, nullptr)->name = name;
        position = tally->contributors->len;
        g_hash_table_insert(tally->positions, (char *)name, GUINT_TO_POINTER(position));
    }
    Contributor *total = contributor_at(tally->contributors, position - 1);
    total->amount = MIN(total->amount + amount, LARGEST_AMOUNT);
    total->count++;
    if (amount > total->largest_part) {
        total->largest_part = amount;
        total->invocation = invocation;
    }
}

GArray *tally_finish(Tally *tally)
{
    g_hash_table_unref(tally->positions);
    return contributors_sort(tally->contributors);
}
