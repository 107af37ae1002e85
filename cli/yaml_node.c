#include "cli/yaml_node.h"

#include <string.h>

#include "base/error.h"

bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%d: %s", node->path, node->line, cause);
}

bool yaml_blame(const YamlNode *node, GError **error)
{
    g_prefix_error(error, "%s:%d: %s: ", node->path, node->line, node->key);
    return false;
}

bool yaml_expect(const YamlNode *node, NodeKind kind, GError **error)
{
    static const char *const KIND_WORDS[] = {
        [NODE_EMPTY] = "nothing",
        [NODE_TEXT] = "a single value",
        [NODE_LIST] = "a list ('- item')",
        [NODE_MAP] = "keys with values ('key: value')",
    };
    if (node->kind == kind || (node->kind == NODE_EMPTY && kind != NODE_TEXT))
        return true;
    if (kind == NODE_MAP && node->kind == NODE_TEXT && strchr(node->text, ':') != nullptr)
        return yaml_fail(node, error, "put a space after the ':' in '%s'", node->text);
    return yaml_fail(node, error, "%s%sexpected %s, but found %s", node->key ?: "",
                     node->key != nullptr ? ": " : "", KIND_WORDS[kind], KIND_WORDS[node->kind]);
}

int yaml_key_index(const YamlNode *node, const char *const *keys, int count, GError **error)
{
    g_autoptr(GString) known = g_string_new(nullptr);
    for (int i = 0; i < count; i++) {
        if (g_strcmp0(keys[i], node->key) == 0)
            return i;
        if (keys[i] != nullptr)
            g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", keys[i]);
    }
    yaml_fail(node, error, "unknown key '%s'; the keys here are %s", node->key, known->str);
    return -1;
}
