#include "toolchains/declared/cargo_variables.h"

#include "base/paths.h"

constexpr size_t MAX_FILE_BYTES = 1 << 20;

static bool has_other_value(const Launch *launch, const char *name, const char *value)
{
    return launch->environment[0] != nullptr &&
           g_strcmp0(g_environ_getenv(launch->environment, name), value) != 0;
}

/* Both of Cargo's files escape a value as C does, but for \u. It is null where the variable was
 * unset. Cargo adds to its own environment for a job, and the value may be from either. */
static void compare(const Driver *driver, const Launch *job, const char *name, const char *escaped)
{
    if (*name == '\0' || strchr(name, '/') != nullptr ||
        (escaped != nullptr && (strstr(escaped, "\\u") || g_str_has_suffix(escaped, "\\"))))
        return;
    g_autofree char *value = escaped != nullptr ? g_strcompress(escaped) : nullptr;
    if (has_other_value(job, name, value) && has_other_value(&driver->launch, name, value))
        driver_look_at(driver, job, LOOK_VARIABLE, name);
}

/* A line is "# env-dep:NAME=VALUE", or ends after the name. */
bool cargo_variables_look_at_compile(const Driver *driver, const Launch *job,
                                     const char *dependency_path)
{
    g_autofree char *text =
        driver->ops->read_file(driver, dependency_path, MAX_FILE_BYTES, nullptr);
    g_auto(GStrv) parts = g_strsplit(text ?: "", "\n# env-dep:", MAX_LOOKS);
    bool reads_any = false;
    for (guint i = 1; parts[0] != nullptr && parts[i] != nullptr; i++) {
        char *value = parts[i];
        *strchrnul(value, '\n') = '\0';
        const char *name = strsep(&value, "=");
        if (g_str_has_prefix(name, "CARGO_") || strcmp(name, "OUT_DIR") == 0)
            continue;
        reads_any = true;
        compare(driver, job, name, value);
    }
    return reads_any;
}

/* Ends the JSON string whose opening quote is just before `text`, and gives what follows. */
static char *cut_string(char *text)
{
    while (*text != '\0' && *text != '"')
        text += 1 + (text[0] == '\\' && text[1] != '\0');
    char *rest = text + (*text != '\0');
    *text = '\0';
    return rest;
}

/* The script's fingerprint has {"RerunIfEnvChanged":{"var":"NAME","val":"VALUE"}}, or null. */
void cargo_variables_look_at_script(const Driver *driver, const Launch *job,
                                    const char *out_directory)
{
    static const char VALUE_KEY[] = ",\"val\":\"";
    g_autofree char *unit = g_path_get_dirname(out_directory);
    g_autofree char *name = g_strdup_printf("../../.fingerprint/%s/run-build-script-%s.json",
                                            path_name(unit), path_name(job->argv[0]));
    g_autofree char *path = g_canonicalize_filename(name, unit);
    g_autofree char *text = driver->ops->read_file(driver, path, MAX_FILE_BYTES, nullptr);
    g_auto(GStrv) parts = g_strsplit(text ?: "", "{\"RerunIfEnvChanged\":{\"var\":\"", MAX_LOOKS);
    for (guint i = 1; parts[0] != nullptr && parts[i] != nullptr; i++) {
        char *rest = cut_string(parts[i]);
        if (g_str_has_prefix(rest, VALUE_KEY)) {
            cut_string(rest + strlen(VALUE_KEY));
            compare(driver, job, parts[i], rest + strlen(VALUE_KEY));
        } else if (g_str_has_prefix(rest, ",\"val\":null")) {
            compare(driver, job, parts[i], nullptr);
        }
    }
}
