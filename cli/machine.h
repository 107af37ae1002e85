/* Reads the description of a machine to predict for. docs/predict.md gives the forms. */
#pragma once

#include "report/analysis/predict/model.h"

/* hdd, ssd, nvme; 2x; 3000iops, 125M/s, or both with a comma. */
bool parse_disk(const char *text, Disk *disk, GError **error);
/* Those that a shell offers. See Choices. */
const char *disk_choices(size_t index);

/* `name` is an option's or a key's, such as "cpus". One that names no figure sets nothing. */
bool machine_set(Machine *machine, const char *name, const char *text, GError **error);
/* Sets what the YAML file gives, and leaves the rest of `machine` alone. */
bool machine_read_yaml(const char *path, Machine *machine, GError **error);
