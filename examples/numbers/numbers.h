#pragma once

#include <stdbool.h>

void fill_at_random(int *values, int count);
bool is_in_order(const int *values, int count);
