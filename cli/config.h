/* The config file: stage rules and the budget. docs/config.md describes it. */
#pragma once

#include "cli/yaml.h"
#include "recording/model/recording.h"
#include "report/analysis/check/budget.h"

#define DEFAULT_CONFIG_PATH "buildstat.yml"

typedef struct {
    StageRule *stage_rules; /* each has a name, and its regular expression compiles */
    size_t stage_rule_count;
    GArray *limits; /* of Limit, in the order of the file */
    YamlFile *file; /* owns the text */
} Config;

Config *config_load(const char *path, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)
