#include "cli/config.h"

#include "cli/quantity.h"
#include "report/analysis/stages/rule_limits.h"

constexpr int MOST_LIMITS = 10000;

/* The limit that the keys read so far have narrowed down, and where finished ones go. */
typedef struct {
    GArray *limits;
    Scope scope;
    const char *stage;
    bool regression;
} LimitReader;

static bool read_pattern(const YamlNode *node, void *target, GError **error)
{
    return yaml_as_text(node, target, error) &&
           (*node->text != '\0' || yaml_fail(node, error, "%s: is empty", node->key));
}

static bool read_regex(const YamlNode *node, void *target, GError **error)
{
    if (!read_pattern(node, target, error))
        return false;
    g_autoptr(GError) cause = nullptr;
    g_autoptr(GRegex) regex = g_regex_new(node->text, 0, 0, &cause);
    return regex != nullptr || yaml_fail(node, error, "%s: %s", node->key, cause->message);
}

static bool read_stage_rule(const YamlNode *node, StageRule *rule, GError **error)
{
    static const YamlField FIELDS[] = {
        {"name", read_pattern, offsetof(StageRule, name)},
        {"command", read_regex, offsetof(StageRule, command)},
        {"directory", read_pattern, offsetof(StageRule, directory)},
        {nullptr, nullptr, 0},
    };
    if (!yaml_read_fields(node, FIELDS, rule, error))
        return false;
    if (rule->name == nullptr)
        return yaml_fail(node, error, "this stage has no 'name'");
    if (rule->command == nullptr && rule->directory == nullptr)
        return yaml_fail(node, error, "stage '%s' needs a 'command' or a 'directory'", rule->name);
    return true;
}

static bool read_stage_rules(const YamlNode *list, void *target, GError **error)
{
    Config *config = target;
    if (!yaml_expect(list, NODE_LIST, error))
        return false;
    if (list->children->len > MOST_STAGE_RULES)
        return yaml_fail(list, error, "there are more than %d stage rules", MOST_STAGE_RULES);
    config->stage_rule_count = list->children->len;
    config->stage_rules = g_new0(StageRule, config->stage_rule_count);
    for (size_t i = 0, bytes = 0; i < config->stage_rule_count; i++) {
        if (!read_stage_rule(list->children->pdata[i], &config->stage_rules[i], error))
            return false;
        bytes += stage_rule_bytes(&config->stage_rules[i]);
        if (bytes > MOST_STAGE_RULE_BYTES)
            return yaml_fail(
                list, error,
                "with their aliases written out, the stage rules have more than %d MiB",
                MOST_STAGE_RULE_BYTES >> 20);
    }
    return true;
}

DEFINE_YAML_READER(read_size, parse_size)
DEFINE_YAML_READER(read_duration, parse_duration)
DEFINE_YAML_READER(read_percentage, parse_percentage)

static bool read_limit(const YamlNode *node, const LimitReader *reader, Figure figure, Unit unit,
                       GError **error)
{
    if (reader->limits->len >= MOST_LIMITS)
        return yaml_fail(node, error, "there are more than %d limits", MOST_LIMITS);
    Limit limit = {
        .scope = reader->scope, .stage = reader->stage, .figure = figure, .most = UNKNOWN};
    bool read = reader->regression ? read_percentage(node, &limit.growth, error)
                : unit == UNIT_NS  ? read_duration(node, &limit.most, error)
                                   : read_size(node, &limit.most, error);
    g_array_append_val(reader->limits, limit);
    return read;
}

#define X(name, key, invocation_key, unit)                                      \
    static bool read_##name(const YamlNode *node, void *reader, GError **error) \
    {                                                                           \
        return read_limit(node, reader, name, unit, error);                     \
    }
FIGURES(X)
#undef X

#define FIGURE_FIELD(name, key, invocation_key, unit) {key, read_##name, 0},
#define INVOCATION_FIELD(name, key, invocation_key, unit) {invocation_key, read_##name, 0},

static bool read_stage_limits(const YamlNode *map, void *target, GError **error)
{
    static const YamlField FIELDS[] = {FIGURES(FIGURE_FIELD){nullptr, nullptr, 0}};
    LimitReader reader = *(LimitReader *)target;
    reader.scope = SCOPE_STAGE;
    if (!yaml_expect(map, NODE_MAP, error))
        return false;
    for (guint i = 0; i < map->children->len; i++) {
        const YamlNode *stage = map->children->pdata[i];
        reader.stage = stage->key;
        if (!yaml_read_fields(stage, FIELDS, &reader, error))
            return false;
    }
    return true;
}

static bool read_invocation_limits(const YamlNode *map, void *target, GError **error)
{
    static const YamlField FIELDS[] = {FIGURES(INVOCATION_FIELD){nullptr, nullptr, 0}};
    LimitReader reader = *(LimitReader *)target;
    reader.scope = SCOPE_INVOCATION;
    return yaml_read_fields(map, FIELDS, &reader, error);
}

#define SCOPE_FIELDS \
    FIGURES(FIGURE_FIELD){"stages", read_stage_limits, 0}, {"invocation", read_invocation_limits, 0}

static bool read_regression(const YamlNode *map, void *target, GError **error)
{
    static const YamlField FIELDS[] = {SCOPE_FIELDS, {nullptr, nullptr, 0}};
    LimitReader reader = *(LimitReader *)target;
    reader.regression = true;
    return yaml_read_fields(map, FIELDS, &reader, error);
}

static const YamlField BUDGET_FIELDS[] = {
    SCOPE_FIELDS, {"regression", read_regression, 0}, {nullptr, nullptr, 0}};

static bool read_budget(const YamlNode *map, void *target, GError **error)
{
    LimitReader reader = {.limits = ((Config *)target)->limits, .scope = SCOPE_BUILD};
    return yaml_read_fields(map, BUDGET_FIELDS, &reader, error);
}

/* A limit that has lost its 'budget:' is a likelier slip than a misspelling. */
static bool check_limits_are_nested(const YamlNode *root, GError **error)
{
    for (guint i = 0; root->kind == NODE_MAP && i < root->children->len; i++) {
        const YamlNode *node = root->children->pdata[i];
        for (const YamlField *field = BUDGET_FIELDS; field->key != nullptr; field++) {
            if (g_str_equal(node->key, field->key) && field->read != read_stage_limits)
                return yaml_fail(node, error, "put '%s' under 'budget:'", node->key);
        }
    }
    return true;
}

Config *config_load(const char *path, GError **error)
{
    static const YamlField FIELDS[] = {
        {"stages", read_stage_rules, 0}, {"budget", read_budget, 0}, {nullptr, nullptr, 0}};
    g_autoptr(Config) config = g_new0(Config, 1);
    config->limits = g_array_new(FALSE, FALSE, sizeof(Limit));
    config->file = yaml_file_load(path, error);
    if (config->file == nullptr || !check_limits_are_nested(config->file->root, error) ||
        !yaml_read_fields(config->file->root, FIELDS, config, error))
        return nullptr;
    return g_steal_pointer(&config);
}

void config_free(Config *config)
{
    if (config == nullptr)
        return;
    g_free(config->stage_rules);
    g_array_unref(config->limits);
    yaml_file_free(config->file);
    g_free(config);
}
