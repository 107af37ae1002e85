/* Reads the description of a machine to predict for. docs/predict.md gives the forms. */
#pragma once

#include "report/analysis/predict/model.h"

bool parse_jobs(const char *text, int32_t *jobs, GError **error);
/* 1.5 or 1.5x. */
bool parse_speed(const char *text, double *speed, GError **error);
/* hdd, ssd, nvme; 2x; 3000iops, 125M/s, or both with a comma. */
bool parse_disk(const char *text, Disk *disk, GError **error);
/* Those that a shell offers. See Choices. */
const char *disk_choices(size_t index);

/* Sets what the YAML file gives, and leaves the rest of `machine` alone. */
bool machine_read_yaml(const char *path, Machine *machine, GError **error);
