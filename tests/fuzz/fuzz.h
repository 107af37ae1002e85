/* What the fuzzers share. Each fuzz_*.c is one libFuzzer program; `make fuzz` runs them. */
#pragma once

#include <stdint.h>

#include "recording/model/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds `data`, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* Takes over a finished recording and writes it in every format, each of which must be UTF-8. */
void fuzz_report(Recording *recording);
