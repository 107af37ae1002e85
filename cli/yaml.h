/* Reads a small YAML file into a tree. Every error names the file, the line and the cause. */
#pragma once

#include <glib.h>

typedef enum { NODE_EMPTY, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct {
    NodeKind kind;
    const char *path;
    int line;
    const char *key;     /* where it is a value in a map */
    const char *text;    /* of NODE_TEXT */
    GPtrArray *children; /* of YamlNode; none unless it is a list or a map */
} YamlNode;

/* Aliases and merge keys are resolved, and no map has a key twice. */
typedef struct {
    const YamlNode *root;
    GPtrArray *nodes;
    GStringChunk *storage;
} YamlFile;

YamlFile *yaml_file_load(const char *path, GError **error);
void yaml_file_free(YamlFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlFile, yaml_file_free)

/* Sets an error that starts with the node's file and line, and returns false. */
bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Puts the node's file, line and key before an error about its text, and returns false. */
bool yaml_blame(const YamlNode *node, GError **error);

/* An empty node passes for a list or a map, since that is what commenting out its items leaves. */
bool yaml_expect(const YamlNode *node, NodeKind kind, GError **error);
/* The index of the node's key in `keys`, some of which may be null. For an unknown key, -1. */
int yaml_key_index(const YamlNode *node, const char *const *keys, int count, GError **error);
