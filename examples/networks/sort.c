#include "sort.h"

bool sort(int *values, int count)
{
#define TRY(size)           \
    if (count == size) {    \
        sort##size(values); \
        return true;        \
    }
    NETWORK_SIZES(TRY)
    return false;
}
