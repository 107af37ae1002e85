#include "numbers.h"

bool is_in_order(const int *values, int count)
{
    for (int i = 1; i < count; i++) {
        if (values[i - 1] > values[i])
            return false;
    }
    return true;
}
