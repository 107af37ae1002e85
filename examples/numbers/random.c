#include <stdlib.h>

#include "numbers.h"

void fill_at_random(int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = rand();
}
