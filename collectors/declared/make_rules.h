/* Reads the rules of a dependency file as Make would, from any bytes, in linear time. */
#pragma once

#include "recording/write/store.h"

/* Called for each rule that has both. Order-only prerequisites and modules' names are left out. */
typedef void RuleHandler(void *data, Strings targets, Strings prerequisites);

/* The text ends at its first NUL. */
void make_rules_parse(const char *text, RuleHandler *handle, void *data);
