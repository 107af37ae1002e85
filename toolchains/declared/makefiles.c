#include "toolchains/declared/makefiles.h"

#include <limits.h>
#include <string.h>

#include "base/word_lists.h"
#include "toolchains/build_names.h"
#include "toolchains/parsed_command.h"
#include "toolchains/schedulers.h"

/* For each make, of which a build may have thousands. */
enum { MAX_MAKEFILES = 32, MAX_MAKEFILE_BYTES = 8 << 20, MAX_REFERENCES = 256 };

static const char *const DEFAULT_NAMES[] = {"GNUmakefile", "makefile", "Makefile"};

typedef struct {
    const Driver *driver;
    GHashTable *variables; /* their text, or null for one that cannot be told */
    int open_blocks;       /* conditionals and defines */
    int opens;
    int references;
    size_t bytes;
    bool is_serial;
} Scan;

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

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
    g_auto(GStrv) names = g_strsplit_set(expanded->str, " \t", -1);
    for (char **name = names; *name != nullptr; name++) {
        /* Dependency files are many and large, and hold only prerequisites. */
        if (**name != '\0' && !is_dependency_file(*name) && !g_str_has_suffix(*name, "depend.make"))
            scan_file(scan, *name);
    }
}

/* `rest` follows the variable's name. */
static void note_assignment(Scan *scan, const char *name, const char *rest)
{
    const char *equals = rest + strspn(rest, ":?+!");
    if (*equals != '=' || (*rest == '?' && g_hash_table_contains(scan->variables, name)))
        return;
    bool is_inherited = *rest == '?' && launch_variable(&scan->driver->launch, name) != nullptr;
    bool is_known = scan->open_blocks == 0 && !is_inherited && *rest != '+' && *rest != '!';
    const char *value = skip_blanks(equals + 1);
    g_hash_table_insert(scan->variables, g_strdup(name), is_known ? g_strdup(value) : nullptr);
}

static void scan_line(Scan *scan, const char *line)
{
    line = skip_blanks(line);
    while (g_str_has_prefix(line, "export ") || g_str_has_prefix(line, "override "))
        line = skip_blanks(strchr(line, ' '));
    size_t length = strcspn(line, " \t:?+!=(#");
    g_autofree char *word = g_strndup(line, length);
    const char *rest = skip_blanks(line + length);
    if (is_listed(word, "ifeq ifneq ifdef ifndef define"))
        scan->open_blocks++;
    else if (is_listed(word, "endif endef"))
        scan->open_blocks -= scan->open_blocks > 0;
    else if (scan->open_blocks == 0 && strcmp(word, SERIAL_TARGET) == 0 && *rest == ':')
        scan->is_serial = strchr("#;", rest[strspn(rest, ": \t")]) != nullptr;
    else if (scan->open_blocks == 0 && is_listed(word, "include -include sinclude"))
        scan_includes(scan, rest);
    else
        note_assignment(scan, word, rest);
}

/* Ends the line with a NUL, and gives the next. A backslash and its line end become blanks. */
static char *cut_line(char *line)
{
    while (true) {
        char *newline = strchrnul(line, '\n');
        char *end = newline - (newline > line && newline[-1] == '\r'), *backslashes = end;
        while (backslashes > line && backslashes[-1] == '\\')
            backslashes--;
        line = newline + (*newline != '\0');
        if (*newline == '\0' || (end - backslashes) % 2 == 0) {
            *end = '\0';
            return line;
        }
        memset(end - 1, ' ', (size_t)(line - end) + 1);
    }
}

/* False if there is no such file. */
static bool scan_file(Scan *scan, const char *name)
{
    const Driver *driver = scan->driver;
    if (scan->opens++ >= MAX_MAKEFILES)
        return false;
    g_autofree char *path = driver_path(driver, name);
    g_autofree char *text =
        driver->ops->read_file(driver, path, MAX_MAKEFILE_BYTES - scan->bytes, nullptr);
    if (text == nullptr)
        return false;
    scan->bytes += strlen(text);
    for (char *next = text + byte_order_mark_length(text); *next != '\0' && !scan->is_serial;) {
        char *line = next;
        next = cut_line(line);
        if (*line != '\t')
            scan_line(scan, line);
    }
    return true;
}

static const char *makefile_option(char *const **word)
{
    return grouped_option_value(word, scheduler_named("make")->flags, 'f')
               ?: option_value(word, "--file") ?: option_value(word, "--makefile");
}

bool makefiles_are_serial(const Driver *driver)
{
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(variables, g_strdup("CURDIR"), g_strdup(driver->job_directory));
    Scan scan = {.driver = driver, .variables = variables};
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
