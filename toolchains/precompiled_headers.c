#include "toolchains/precompiled_headers.h"

#include <string.h>

#include "base/paths.h"

char *target_of_object(BuildSystem system, const char *object, size_t *folder_length)
{
    if (system != SYSTEM_CMAKE && system != SYSTEM_MESON)
        return nullptr;
    const char *end = system == SYSTEM_CMAKE ? strstr(strstr(object, "CMakeFiles/") ?: "", ".dir/")
                                             : g_strrstr(object, ".p/");
    if (end == nullptr)
        return nullptr;
    *folder_length = (size_t)(end - object);
    g_autofree char *folder = g_strndup(object, *folder_length);
    return g_strdup(path_name(folder));
}

char *libtool_object_of(const char *object)
{
    GString *name = g_string_new(object);
    if (g_str_has_suffix(object, ".o"))
        g_string_insert_c(name, (gssize)name->len - 1, 'l');
    g_string_replace(name, ".libs/", "", 1);
    return g_string_free(name, false);
}

bool can_skip_sources(BuildSystem system)
{
    return system != SYSTEM_MESON;
}

static void clear_edit(void *data)
{
    Edit *edit = data;
    g_free(edit->place);
    g_free(edit->path);
    g_ptr_array_unref(edit->lines);
}

/* Takes `place` over, and returns the edit's lines. */
static GPtrArray *add_edit(GArray *edits, char *place)
{
    Edit edit = {place, .lines = g_ptr_array_new_with_free_func(g_free)};
    g_array_append_val(edits, edit);
    return edit.lines;
}

#define add_line(lines, ...) g_ptr_array_add(lines, g_strdup_printf(__VA_ARGS__))

static bool is_plain_word(const char *word)
{
    const char *at = word;
    while (g_ascii_isalnum(*at) || (*at != '\0' && strchr("_-+=/.,", *at) != nullptr))
        at++;
    return at > word && *at == '\0';
}

/* In quotes, CMake still expands variables and splits lists. */
static char *quote_for_cmake(const char *text)
{
    GString *quoted = g_string_new("\"");
    for (; *text != '\0'; text++)
        g_string_append_printf(quoted, "%s%c", strchr("\\\"$;", *text) ? "\\" : "", *text);
    return g_string_free(g_string_append_c(quoted, '"'), false);
}

static char *header_for_cmake(const PrecompiledHeader *header, const char *spelling)
{
    g_autofree char *name = g_strndup(spelling + 1, strlen(spelling) - 2);
    bool is_angled = spelling[0] == '<', is_path = name[0] == '/';
    if (is_angled && is_plain_word(name) && !header->has_other_language)
        return g_strdup(spelling);
    g_autofree char *quoted = quote_for_cmake(is_path ? name : spelling);
    if (!header->has_other_language)
        return g_steal_pointer(&quoted);
    int length = (int)strlen(quoted) - 2 - is_angled;
    return g_strdup_printf("\"$<$<COMPILE_LANGUAGE:%s>:%.*s%s>\"",
                           header->language == LANGUAGE_C ? "C" : "CXX", length, quoted + 1,
                           is_angled ? "$<ANGLE-R>" : "");
}

static void edit_cmake(GArray *edits, const PrecompiledHeader *header)
{
    GPtrArray *lines = add_edit(edits, g_strdup("In CMakeLists.txt, after the target"));
    add_line(lines, "target_precompile_headers(%s PRIVATE", header->target);
    for (guint i = 0; i < header->headers->len; i++) {
        g_autofree char *word = header_for_cmake(header, header->headers->pdata[i]);
        add_line(lines, "  %s%s", word, i + 1 == header->headers->len ? ")" : "");
    }
    for (guint i = 0; i < header->skipped_sources->len; i++) {
        g_autofree char *path = quote_for_cmake(header->skipped_sources->pdata[i]);
        add_line(lines,
                 "set_source_files_properties(%s TARGET_DIRECTORY %s PROPERTIES "
                 "SKIP_PRECOMPILE_HEADERS ON)",
                 path, header->target);
    }
}

static void write_header(GArray *edits, const PrecompiledHeader *header, const char *path)
{
    GPtrArray *lines = add_edit(edits, g_strdup_printf("In a new file %s", path));
    g_array_index(edits, Edit, edits->len - 1).path = g_strdup(path);
    for (guint i = 0; i < header->headers->len; i++)
        add_line(lines, "#include %s", (char *)header->headers->pdata[i]);
}

static void edit_meson(GArray *edits, const PrecompiledHeader *header, const char *name)
{
    g_autofree char *path = g_strconcat("pch/", name, nullptr);
    write_header(edits, header, path);
    add_line(add_edit(edits, g_strdup_printf("In meson.build, among the arguments that make %s",
                                             header->target)),
             "%s_pch: '%s',", header->language == LANGUAGE_C ? "c" : "cpp", path);
}

static GString *compile_command(const PrecompiledHeader *header, const char *name)
{
    GString *command = g_string_new(nullptr);
    for (guint i = 0; i < header->flags->len; i++) {
        const char *word = header->flags->pdata[i];
        g_autofree char *quoted = is_plain_word(word) ? nullptr : g_shell_quote(word);
        g_string_append_printf(command, "%s ", quoted ?: word);
    }
    g_string_append_printf(command, "-x %s-header -c %s -o %s.gch",
                           header->language == LANGUAGE_C ? "c" : "c++", name, name);
    return command;
}

/* The recipe follows a semicolon, since a tab does not survive being copied from a terminal. */
static void edit_makefile(GArray *edits, const PrecompiledHeader *header, const char *name)
{
    GPtrArray *lines =
        add_edit(edits, g_strdup_printf("At the end of the makefile of %s", header->directory));
    g_autoptr(GString) objects = g_string_new(nullptr), command = compile_command(header, name);
    for (guint i = 0; i < header->objects->len; i++)
        g_string_append_printf(objects, " %s", (char *)header->objects->pdata[i]);
    g_string_replace(objects, "$", "$$", 0);
    g_string_replace(command, "$", "$$", 0);
    add_line(lines, "PCH_USERS :=%s", objects->str);
    add_line(lines, "$(PCH_USERS): %s.gch", name);
    add_line(lines, "$(PCH_USERS): private override %s += -include %s",
             header->language == LANGUAGE_C ? "CFLAGS" : "CXXFLAGS", name);
    add_line(lines, "%s.gch: %s ; %s -MMD -MP -MF %s.d", name, name, command->str, name);
    add_line(lines, "-include %s.d", name);
}

static void edit_commands(GArray *edits, const PrecompiledHeader *header, const char *name)
{
    g_autoptr(GString) command = compile_command(header, name);
    add_line(add_edit(edits, g_strdup("Before the compiles, in that folder")), "%s", command->str);
    add_line(add_edit(edits, g_strdup(header->skipped_sources->len > 0
                                          ? "In each compile whose source defines no macro "
                                            "before an #include"
                                          : "In each compile")),
             "-include %s", name);
}

GArray *precompiled_header_edits(const PrecompiledHeader *header)
{
    GArray *edits = g_array_new(false, false, sizeof(Edit));
    g_array_set_clear_func(edits, clear_edit);
    g_autofree char *name =
        g_strdup_printf("%s_pch.%s", header->target, header->language == LANGUAGE_C ? "h" : "hpp");
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '_');
    g_autofree char *path = g_build_filename(header->directory, name, nullptr);
    if (header->system == SYSTEM_CMAKE) {
        edit_cmake(edits, header);
    } else if (header->system == SYSTEM_MESON) {
        edit_meson(edits, header, name);
    } else {
        write_header(edits, header, path);
        (header->system == SYSTEM_MAKE ? edit_makefile : edit_commands)(edits, header, name);
    }
    return edits;
}
