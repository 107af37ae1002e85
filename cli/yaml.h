/* Reads a small YAML file into C structs. Every error names the file, the line and the cause. */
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
/* An empty node passes for a list or a map, since that is what commenting out its items leaves. */
bool yaml_expect(const YamlNode *node, NodeKind kind, GError **error);

typedef bool YamlReader(const YamlNode *node, void *target, GError **error);

typedef struct {
    const char *key; /* Null ends a table */
    YamlReader *read;
    size_t offset; /* of its member in the target */
} YamlField;

/* Reads a map into `target`, leaving the members of absent keys alone. Refuses unknown keys. */
bool yaml_read_fields(const YamlNode *map, const YamlField *fields, void *target, GError **error);

/* Into a const char *, which the file owns. */
YamlReader yaml_as_text;

/* Defines a YamlReader for the text that `parse` reads, such as parse_size. */
#define DEFINE_YAML_READER(name, parse)                                       \
    static bool name(const YamlNode *node, void *target, GError **error)      \
    {                                                                         \
        g_autoptr(GError) cause = nullptr;                                    \
        return yaml_expect(node, NODE_TEXT, error) &&                         \
               (parse(node->text, target, &cause) ||                          \
                yaml_fail(node, error, "%s: %s", node->key, cause->message)); \
    }
