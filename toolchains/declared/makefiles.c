#include "toolchains/declared/makefiles.h"

#include <limits.h>
#include <string.h>

#include "base/word_lists.h"
#include "toolchains/parsed_command.h"

/* For each make, of which a build may have thousands. */
enum { MAX_MAKEFILES = 32, MAX_MAKEFILE_BYTES = 8 << 20, MAX_REFERENCES = 256 };

/* Compilers write these. They are many and large, and hold only prerequisites. */
static const char DEPENDENCY_FILES[] = "*.d *.dep *.P *.Po *.Plo *.cmd *depend.make";
static const char *const DEFAULT_NAMES[] = {"GNUmakefile", "makefile", "Makefile"};

typedef struct {
    const Driver *driver;
    GHashTable *variables; /* their text, or null for one that cannot be told */
    GPtrArray *texts;      /* of the files, which `variables` points into */
    int opens;
    int references;
    size_t bytes;
    bool is_serial;
} Scan;

static const char *variable_text(const Scan *scan, const char *name)
{
    return g_environ_getenv(scan->driver->launch.argv, name)
               ?: g_hash_table_lookup(scan->variables, name);
}

/* False if `text` needs a function, or a variable that cannot be told. */
static bool expand(Scan *scan, const char *text, GString *out)
{
    while (true) {
        size_t plain = strcspn(text, "$#");
        if (out->len + plain > PATH_MAX)
            return false;
        g_string_append_len(out, text, (gssize)plain);
        text += plain;
        if (*text != '$')
            return true;
        const char *end = text + strcspn(text, ")}");
        if (*end == '\0' || strchr("({", text[1]) == nullptr || scan->references++ > MAX_REFERENCES)
            return false;
        g_autofree char *name = g_strndup(text + 2, (size_t)(end - text - 2));
        const char *value = variable_text(scan, name);
        if (value == nullptr || !expand(scan, value, out))
            return false;
        text = end + 1;
    }
}

static bool scan_file(Scan *scan, const char *name);

static void scan_includes(Scan *scan, const char *text)
{
    g_autoptr(GString) expanded = g_string_new(nullptr);
    if (!expand(scan, text, expanded))
        return;
    g_auto(GStrv) names = g_strsplit_set(expanded->str, " \t\\\n", -1);
    for (char **name = names; *name != nullptr; name++) {
        if (**name != '\0' && !matches_listed(*name, DEPENDENCY_FILES))
            scan_file(scan, *name);
    }
}

/* `rest` follows the line's first word, which is `name`. */
static void note_assignment(Scan *scan, char *name, size_t length, const char *rest, bool is_sure)
{
    const char *equals = rest + strspn(rest, ":?+!");
    if (*equals != '=')
        return;
    char kind = *rest;
    name[length] = '\0';
    if (kind == '?' && g_hash_table_contains(scan->variables, name))
        return;
    const char *value = equals + 1 + strspn(equals + 1, " \t");
    g_hash_table_insert(scan->variables, name,
                        is_sure && kind != '+' && kind != '!' ? (char *)value : nullptr);
}

/* Ends the line with a NUL, and gives the next. A backslash continues a line. */
static char *cut_line(char *line)
{
    char *end = strchrnul(line, '\n');
    while (*end != '\0' && end > line && end[-1] == '\\')
        end = strchrnul(end + 1, '\n');
    char *next = end + (*end != '\0');
    *end = '\0';
    return next;
}

static void scan_text(Scan *scan, char *text)
{
    int open_blocks = 0;
    for (char *line = text, *next; *line != '\0' && !scan->is_serial; line = next) {
        next = cut_line(line);
        if (*line == '\t')
            continue;
        line += strspn(line, " ");
        size_t length = strcspn(line, " \t\r:?+!=(#");
        const char *rest = line + length + strspn(line + length, " \t");
        char word[sizeof SERIAL_TARGET + 1];
        g_strlcpy(word, line, MIN(length + 1, sizeof word));
        if (is_listed(word, "ifeq ifneq ifdef ifndef define") ||
            (is_listed(word, "override export") && g_str_has_prefix(rest, "define ")))
            open_blocks++;
        else if (is_listed(word, "endif endef"))
            open_blocks -= open_blocks > 0;
        else if (open_blocks == 0 && strcmp(word, SERIAL_TARGET) == 0 && *rest == ':')
            scan->is_serial = strchr("#;", rest[strspn(rest, ": \t\r")]) != nullptr;
        else if (open_blocks == 0 && is_listed(word, "include -include sinclude"))
            scan_includes(scan, rest);
        else
            note_assignment(scan, line, length, rest, open_blocks == 0);
    }
}

/* False if there is no such file. */
static bool scan_file(Scan *scan, const char *name)
{
    const Driver *driver = scan->driver;
    if (scan->opens++ >= MAX_MAKEFILES)
        return false;
    g_autofree char *path = driver_path(driver, name);
    char *text = driver->ops->read_file(driver, path, MAX_MAKEFILE_BYTES - scan->bytes, nullptr);
    if (text == nullptr)
        return false;
    scan->bytes += strlen(text);
    g_ptr_array_add(scan->texts, text);
    scan_text(scan, text);
    return true;
}

static const char *makefile_option(char *const **word)
{
    return grouped_option_value(word, "BdeiknrRsSw", 'f')
               ?: option_value(word, "--file") ?: option_value(word, "--makefile");
}

bool makefiles_are_serial(const Driver *driver)
{
    g_autoptr(GHashTable) variables = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_insert(variables, "CURDIR", driver->job_directory);
    Scan scan = {.driver = driver, .variables = variables, .texts = texts};
    bool has_makefile = false;
    for (char *const *word = driver->launch.argv; *word != nullptr; word++) {
        const char *name = makefile_option(&word);
        has_makefile |= name != nullptr;
        if (name != nullptr)
            scan_file(&scan, name);
    }
    for (size_t i = 0; !has_makefile && i < G_N_ELEMENTS(DEFAULT_NAMES); i++)
        has_makefile = scan_file(&scan, DEFAULT_NAMES[i]);
    return scan.is_serial;
}
