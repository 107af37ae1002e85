/* How much of a build's growth over its baseline is the machine's doing. */
#pragma once

#include "report/analysis/compare/changes.h"

/* Factors of 1 or more. */
double cpu_excuse(const Side *baseline, const Side *build, const Changes *changes);
double contention_excuse(const Side *baseline, const Side *build);

/* A factor of 1 or less, so that a baseline which met a bad moment hides no file's growth. */
double cpu_discount(const Changes *changes);
