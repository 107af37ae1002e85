/* sorter SIZE...: checks the network of each size on random numbers. */
#include <stdio.h>
#include <stdlib.h>

#include "../networks/sort.h"
#include "../numbers/numbers.h"

enum { LARGEST_SIZE = 64, TRIALS = 20000 };

static bool network_works(int size)
{
    int values[LARGEST_SIZE];
    for (int trial = 0; trial < TRIALS; trial++) {
        fill_at_random(values, size);
        if (!sort(values, size) || !is_in_order(values, size))
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int size = (int)strtol(argv[i], nullptr, 10);
        if (size > LARGEST_SIZE || !network_works(size)) {
            fprintf(stderr, "sorter: cannot sort %s numbers\n", argv[i]);
            return 1;
        }
    }
    printf("%d networks sort\n", argc - 1);
    return 0;
}
