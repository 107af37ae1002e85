#include "toolchains/compiler_inputs.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/c_source.h"

static const char MADE_BY_TOOLS[] =
    "*.o *.obj *.a *.so *.rlib *.rmeta *.gch *.pcm *.gcm *.bc *.class *.jar *.i *.ii tmpxft_* "
    "conftest.* importcfg* ld.so.cache locale-archive LC_* SYS_LC_* *.mo gconv-modules*";
static const char *const MADE_BY_TOOLS_PATTERNS[] = {"*.so.[0-9]*", "cc??????.s", "cc??????.*.s",
                                                     "cc??????.res"};

bool reads_code(const Tool *toolchain)
{
    return toolchain->parse != parse_ar && toolchain->parse != parse_ranlib;
}

bool may_be_source(const char *path)
{
    const char *name = path_name(path);
    for (size_t i = 0; i < G_N_ELEMENTS(MADE_BY_TOOLS_PATTERNS); i++) {
        if (fnmatch(MADE_BY_TOOLS_PATTERNS[i], name, 0) == 0)
            return false;
    }
    return !matches_listed(name, MADE_BY_TOOLS);
}

bool is_tool_output(const char *start)
{
    static const char *const MAGICS[] = {"\177ELF", "!<arch>", "!<thin>", "BC\xc0\xde",
                                         "gpch",    "CPCH",    "RSIC",    "PK\3\4"};
    for (size_t i = 0; i < G_N_ELEMENTS(MAGICS); i++) {
        if (g_str_has_prefix(start, MAGICS[i]))
            return true;
    }
    return false;
}

/* In these, $P is the compiler's prefix, $S its sysroot, $T its target, $M the target as Debian
 * names it, and $V its version. $O is the sysroot that it came with, unless it is given another. */
typedef struct {
    const char *cxx;
    const char *c;
} Layout;

#define SYSTEM_DIRECTORIES "$S/usr/local/include $S/usr/include/$M $S/usr/include"
#define CLANG_DIRECTORIES "$P/lib/clang/*/include $P/lib64/clang/*/include " SYSTEM_DIRECTORIES

static const Layout GCC = {
    "$P/include/c++/$V $P/include/$M/c++/$V $P/include/c++/$V/$T $P/include/c++/$V/backward "
    "$P/$T/include/c++/$V $P/$T/include/c++/$V/$T $P/lib/gcc/$T/$V/include/c++ "
    "$P/lib/gcc/$T/$V/include/c++/$T $P/lib/gcc/$T/$V/include/c++/backward",
    "$P/lib/gcc/$T/$V/include $P/lib64/gcc/$T/$V/include $P/lib/gcc-cross/$T/$V/include "
    "$P/$T/include $O/usr/include " SYSTEM_DIRECTORIES};
static const Layout CLANG = {"$P/lib/gcc/$T/*/include/c++ $P/lib/gcc/$T/*/include/c++/$T "
                             "$S/usr/include/c++/[0-9]* $S/usr/include/$M/c++/* "
                             "$S/usr/include/c++/*/$T $S/usr/include/c++/*/backward",
                             CLANG_DIRECTORIES};
static const Layout CLANG_WITH_LIBCXX = {"$P/include/c++/v1 $P/include/$T/c++/v1",
                                         CLANG_DIRECTORIES};

static const char *value_of(char *const **argv, const char *option)
{
    if (!g_str_has_prefix(**argv, option))
        return nullptr;
    const char *rest = **argv + strlen(option);
    return *rest != '\0' ? rest + (*rest == '=') : (*argv)[1] != nullptr ? *++*argv : nullptr;
}

/* A user's path must not be taken for a pattern. */
static bool is_plain(const char *path)
{
    return strpbrk(path, "*?[\\$") == nullptr;
}

static void add_each(GStrvBuilder *directories, char *const *argv, const char *option,
                     const char *working_directory)
{
    while (*++argv != nullptr) {
        const char *name = value_of(&argv, option);
        if (name == nullptr)
            continue;
        g_autofree char *path = path_join(working_directory, name);
        if (is_plain(path))
            g_strv_builder_add(directories, path);
    }
}

/* `values` are by the letter of their variable. A directory with a null one is left out. */
static void add_layout(GStrvBuilder *directories, const char *layout, const char *const *values)
{
    g_autoptr(GString) directory = g_string_new(nullptr);
    for (const char *at = layout; *at != '\0'; at += *at == ' ') {
        bool applies = true;
        for (g_string_truncate(directory, 0); *at != ' ' && *at != '\0'; at++) {
            if (*at == '$') {
                const char *value = values[(unsigned char)*++at];
                applies &= value != nullptr;
                g_string_append(directory, value ?: "");
            } else {
                g_string_append_c(directory, *at);
            }
        }
        if (applies)
            g_strv_builder_add(directories, directory->str);
    }
}

GStrv system_include_directories(const char *executable, char *const *argv, const char *directory)
{
    const char *program = path_name(executable);
    bool is_gcc = g_str_has_prefix(program, "cc1");
    /* They are PREFIX/libexec/gcc/TARGET/VERSION/cc1 and PREFIX/bin/clang. */
    g_auto(GStrv) parts = g_strsplit(executable, "/", -1);
    guint count = g_strv_length(parts), below_prefix = is_gcc ? 5 : 2;
    if ((!is_gcc && !g_str_has_prefix(program, "clang")) || count <= below_prefix ||
        !is_plain(executable))
        return nullptr;
    g_autofree char *after_prefix = g_steal_pointer(&parts[count - below_prefix]);
    g_autofree char *prefix = g_strjoinv("/", parts);
    parts[count - below_prefix] = g_steal_pointer(&after_prefix);

    struct utsname host = {};
    uname(&host);
    g_autofree char *native = g_strconcat(host.machine, "-*linux*", nullptr);
    const char *values['Z'] = {['P'] = prefix,
                               ['S'] = "",
                               ['M'] = native,
                               ['T'] = is_gcc ? parts[count - 3] : native,
                               ['V'] = parts[count - 2]};
    const Layout *layout = is_gcc ? &GCC : &CLANG;
    bool is_cxx = !is_gcc || g_str_has_suffix(program, "plus"), has_layout = true;
    for (char *const *word = argv + 1; *word != nullptr; word++) {
        values['S'] = value_of(&word, "-isysroot") ?: value_of(&word, "--sysroot") ?: values['S'];
        layout = strcmp(*word, "-stdlib=libc++") == 0 ? &CLANG_WITH_LIBCXX : layout;
        has_layout &= strcmp(*word, "-nostdinc") != 0;
        is_cxx &= strcmp(*word, "-nostdinc++") != 0 &&
                  (is_gcc || strstr(argv[0], "++") != nullptr || !g_str_has_suffix(*word, ".c"));
    }
    g_autofree char *own_sysroot = g_strdup_printf("%s/%s/sysroot", prefix, values['T']);
    values['O'] = *values['S'] == '\0' ? own_sysroot : nullptr;
    has_layout &= is_plain(values['S']) && (*values['S'] == '/' || *values['S'] == '\0');

    g_autoptr(GStrvBuilder) directories = g_strv_builder_new();
    add_each(directories, argv, "-isystem", directory);
    if (has_layout && is_cxx)
        add_layout(directories, layout->cxx, values);
    if (has_layout)
        add_layout(directories, layout->c, values);
    add_each(directories, argv, "-idirafter", directory);
    return g_strv_builder_end(directories);
}

/* Returns how many there were. */
static guint add_paths(GStrvBuilder *paths, char *const *argv, const char *option,
                       const char *directory)
{
    guint count = 0;
    while (*++argv != nullptr) {
        const char *name = value_of(&argv, option);
        g_autofree char *path = name != nullptr ? path_join(directory, name) : nullptr;
        if (path != nullptr)
            g_strv_builder_add(paths, path);
        count += path != nullptr;
    }
    return count;
}

bool own_code_of(char *const *argv, const char *directory, OwnCode *code)
{
    Program program = program_identify(argv);
    if (program.tool->parse != parse_cc)
        return false;
    g_auto(ParsedCommand) command = parsed_command_new();
    program_parse(program, argv, &command);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new(), directories = g_strv_builder_new();
    bool has_source = false;
    for (guint i = 0; command.kind == KIND_COMPILE && i < command.inputs->len; i++) {
        g_autofree char *path = path_join(directory, command.inputs->pdata[i]);
        if (is_c_family_file(path) && may_be_source(path)) {
            g_strv_builder_add(files, path);
            has_source = true;
        }
    }
    if (!has_source)
        return false;
    add_paths(files, argv, "-include", directory);
    guint first_angled = add_paths(directories, argv, "-iquote", directory);
    add_paths(directories, argv, "-I", directory);
    add_paths(directories, argv, "-isystem", directory);
    *code = (OwnCode){g_strv_builder_end(files), g_strv_builder_end(directories), first_angled};
    return true;
}

void own_code_clear(OwnCode *code)
{
    g_strfreev(code->files);
    g_strfreev(code->directories);
}
