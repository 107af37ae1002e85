#include "base/merge_sort.h"

#include "base/order.h"
#include "tests/unit/unit.h"

typedef struct {
    int key;
    int place; /* before the sort */
} Row;

static size_t comparisons;

static int by_key(const void *a, const void *b)
{
    comparisons++;
    return COMPARE(((const Row *)a)->key, ((const Row *)b)->key);
}

TEST(any_number_of_rows_is_sorted_as_by_glibs_stable_sort)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int count = 0; count < 200; count++) {
        g_autoptr(GArray) rows = g_array_sized_new(false, false, sizeof(Row), 1);
        for (int i = 0; i < count; i++)
            g_array_append_vals(rows, &(Row){g_rand_int_range(chance, 0, 20), i}, 1);
        g_autoptr(GArray) wanted = g_array_copy(rows);
        g_array_sort(wanted, by_key);
        merge_sort_array(rows, by_key);
        assert_memory_equal(rows->data, wanted->data, count * sizeof(Row));
    }
}

TEST(rows_that_are_nearly_in_order_take_few_comparisons_each)
{
    enum { COUNT = 10'000 };
    g_autofree Row *rows = g_new(Row, COUNT);
    for (int i = 0; i < COUNT; i++)
        rows[i] = (Row){i + i % 3 * 2, i};
    comparisons = 0;
    merge_sort(rows, COUNT, sizeof(Row), by_key);
    assert_in_range(comparisons, COUNT - 1, 4 * COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_rows_is_sorted_as_by_glibs_stable_sort),
        cmocka_unit_test(rows_that_are_nearly_in_order_take_few_comparisons_each),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
