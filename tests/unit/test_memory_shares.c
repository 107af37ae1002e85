/* Memory that forks share counts once, whenever they come and go. */
#include "tests/unit/unit.h"

#include <limits.h>

#include "collectors/timed/memory_shares.h"

constexpr int64_t PART_BYTES = 20 << 20;
enum { PARTS = 9 };

/* A parent and a fork, which were last measured when nine processes shared their memory. No process
 * has their pid. */
static int64_t total_bytes(Allowance measuring, ProcSnapshot family[static 2])
{
    for (int i = 0; i < 2; i++)
        family[i] = (ProcSnapshot){.id = i,
                                   .parent = i - 1,
                                   .pid = INT_MAX,
                                   .stat.has_execed = i == 0,
                                   .virtual_bytes = i,
                                   .anonymous_bytes = PARTS * PART_BYTES,
                                   .relatives_bytes = (PARTS - 1) * PART_BYTES};
    return memory_shares_update(family, 2, &measuring, 0);
}

TEST(a_parent_takes_the_parts_of_forks_that_are_not_listed)
{
    ProcSnapshot family[2];
    assert_int_equal(total_bytes((Allowance){.ready_ns = 1}, family), PARTS * PART_BYTES);
    assert_int_equal(family[1].share_bytes, PART_BYTES);
}

TEST(a_fork_that_ends_during_a_measurement_has_no_part)
{
    ProcSnapshot family[2];
    assert_int_equal(total_bytes(allowance_new(1), family), PARTS * PART_BYTES);
    assert_int_equal(family[1].share_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parent_takes_the_parts_of_forks_that_are_not_listed),
        cmocka_unit_test(a_fork_that_ends_during_a_measurement_has_no_part),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
