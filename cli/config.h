/* The config file: stage rules and the budget. docs/config.md describes it. */
#pragma once

#include "cli/yaml.h"
#include "report/analysis/check/budget.h"
#include "report/analysis/stages/stage.h"

#define DEFAULT_CONFIG_PATH "buildstat.yml"

typedef struct {
    StageRules rules; /* each has a name, and its regular expression compiles */
    GArray *limits;   /* of Limit, in the order of the file */
    YamlFile *file;   /* owns the text */
} Config;

/* A null path gives an empty config. */
Config *config_load(const char *path, GError **error);
/* Null where there was no file, so that the recorded rules stay in force. */
const StageRules *config_rules(const Config *config);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)
