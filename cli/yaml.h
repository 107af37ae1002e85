/* Reads a small YAML file into a tree. */
#pragma once

#include "cli/yaml_node.h"

/* Aliases and merge keys are resolved, and no map has a key twice. */
typedef struct {
    const YamlNode *root;
    GPtrArray *nodes;
    GStringChunk *storage;
} YamlFile;

YamlFile *yaml_file_load(const char *path, GError **error);
void yaml_file_free(YamlFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlFile, yaml_file_free)
