#include "toolchains/dependency_options.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/programs.h"

/* GCC's own parts. To them -MD is followed by the file, and only they heed the two variables. */
static const char GCC_BACKENDS[] = "cc1* f951";
/* The first is like -MM, and the second like -M. */
static const char *const APPENDING_VARIABLES[] = {"DEPENDENCIES_OUTPUT=", "SUNPRO_DEPENDENCIES="};

/* Programs that are told the file's name by one option. One that ends in "=" may also stand
 * alone, before a source. */
static const struct {
    const char *programs;
    const char *option;
} NAMING_OPTIONS[] = {
    {"ld ld.* *-ld *-ld.bfd *-ld.gold *-ld.lld mold", "--dependency-file"},
    {"as *-as", "--MD"},
    {"nasm", "-MD"},
    {"nasm swig* clang-scan-deps*", "-MF"},
    {"swiftc swift-frontend", "-emit-dependencies-path"},
    {"ldc2", "--makedeps="},
    {"ldc2 dmd", "-makedeps="},
    {"valac* bindgen glslang*", "--depfile"},
    {"protoc", "--dependency_out"},
    {"moc", "--dep-file-path"},
    {"glib-compile-resources", "--dependency-file"},
    {"dtc *-tblgen", "-d"},
};

static const char *file_after(char *const *word, const char *option)
{
    size_t length = strlen(option);
    if (!g_str_has_prefix(*word, option))
        return nullptr;
    if (option[length - 1] == '=')
        return *word + length;
    if ((*word)[length] == '=')
        return *word + length + 1;
    /* TableGen's -dialect is no -d, and nasm's -MD may stand before another option. */
    return (*word)[length] == '\0' && word[1] != nullptr && *word[1] != '-' ? word[1] : nullptr;
}

static char *named_by_option(char *const *argv)
{
    const char *path = nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMING_OPTIONS); i++) {
        if (!matches_listed(path_name(argv[0]), NAMING_OPTIONS[i].programs))
            continue;
        for (char *const *word = argv + 1; *word != nullptr; word++)
            path = file_after(word, NAMING_OPTIONS[i].option) ?: path;
    }
    return g_strdup(path);
}

/* What the options of a compiler in the style of cc say. */
typedef struct {
    bool is_wanted;
    bool lists_only; /* -M: the rules are its output */
    bool omits_system_headers;
    char *path;
} CcRequest;

static void set_path(CcRequest *request, const char *path)
{
    g_free(request->path);
    request->path = g_strdup(path);
}

/* `is_direct` for the preprocessor's own options, and not the driver's. */
static void read_cc_option(CcRequest *request, char *const **argv, bool is_direct)
{
    const char *word = **argv, *path = nullptr;
    request->omits_system_headers |= matches_listed(word, "-MM -MMD *-user-dependencies");
    if (is_listed(word, "-MD -MMD --write-dependencies --write-user-dependencies "
                        "--generate-dependencies-with-compile")) {
        request->is_wanted = true;
        if (is_direct && (*argv)[1] != nullptr)
            path = *++*argv;
    } else if (is_listed(word, "-M -MM --dependencies --user-dependencies")) {
        request->is_wanted = request->lists_only = true;
    } else if (g_str_has_prefix(word, "-MF") && word[strlen("-MF")] != '\0') {
        path = word + strlen("-MF");
    } else if (take_option(&path, argv, "-dependency-file")) {
        request->is_wanted = true;
        path = strcmp(path, "-Xclang") == 0 && (*argv)[1] != nullptr ? *++*argv : path;
    } else if (!take_option(&path, argv, "-MF")) {
        take_option(&path, argv, "--dependency-output");
    }
    if (path != nullptr)
        set_path(request, path);
}

static CcRequest read_cc_options(char *const *argv)
{
    CcRequest request = {};
    bool is_direct = matches_listed(path_name(argv[0]), GCC_BACKENDS);
    while (*++argv != nullptr) {
        if (g_str_has_prefix(*argv, "-Wp,")) {
            g_auto(GStrv) parts = g_strsplit(*argv + strlen("-Wp,"), ",", -1);
            for (char *const *part = parts; *part != nullptr; part++)
                read_cc_option(&request, &part, true);
        } else if (**argv == '-') {
            read_cc_option(&request, &argv, is_direct);
        }
    }
    return request;
}

/* What the rest of a command says. */
typedef struct {
    char *output;
    char *source; /* the last */
    size_t source_count;
    bool only_links;
} Operands;

static Operands read_operands(Program program, char *const *argv)
{
    g_auto(ParsedCommand) command = parsed_command_new();
    const GPtrArray *inputs = command.inputs;
    program_parse(program, argv, &command);
    const char *source = nullptr;
    size_t count = 0;
    for (guint i = 0; i < inputs->len; i++) {
        /* A dependency file has the extension of the language D. */
        if (is_source_file(inputs->pdata[i]) && !g_str_has_suffix(inputs->pdata[i], ".d")) {
            source = inputs->pdata[i];
            count++;
        }
    }
    return (Operands){g_strdup(command.output), g_strdup(source), count, command.kind == KIND_LINK};
}

static void operands_clear(Operands *operands)
{
    g_free(operands->output);
    g_free(operands->source);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Operands, operands_clear)

/* A driver with several sources has a file for each, which its backends' commands name. They also
 * name the right file where the default name here is wrong. */
static void find_cc_file(Program program, char *const *argv, DependencyFile *file)
{
    CcRequest request = read_cc_options(argv + program.word);
    g_autofree char *path = request.path;
    if (!request.is_wanted)
        return;
    g_auto(Operands) operands = read_operands(program, argv);
    if (operands.only_links || (operands.source_count > 1 && program.tool->role != ROLE_BACKEND))
        return;
    if (path != nullptr)
        file->path = g_steal_pointer(&path);
    else if (request.lists_only)
        file->path = g_strdup(operands.output ?: STANDARD_OUTPUT);
    else if (operands.output != nullptr || operands.source != nullptr)
        file->path = path_with_ending(operands.output ?: path_name(operands.source), ".d");
    file->makes_targets = !request.lists_only;
    file->omits_system_headers = request.omits_system_headers;
}

static void find_appended_file(Program program, char *const *argv, const char *environment,
                               size_t size, DependencyFile *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(APPENDING_VARIABLES); i++) {
        for (size_t at = 0; at < size; at += strlen(environment + at) + 1) {
            if (!g_str_has_prefix(environment + at, APPENDING_VARIABLES[i]))
                continue;
            /* A target may follow the name. */
            const char *value = environment + at + strlen(APPENDING_VARIABLES[i]);
            g_auto(Operands) operands = read_operands(program, argv);
            file->path = g_strndup(value, strcspn(value, " "));
            file->source = g_strdup(operands.source ?: "");
            file->makes_targets = false; /* the assembler makes them later */
            file->omits_system_headers = i == 0;
            return;
        }
    }
}

static char *rustc_file(char *const *argv)
{
    const char *folder = ".", *crate = nullptr, *source = "", *output = nullptr, *suffix = "";
    g_autofree char *request = nullptr;
    size_t unnamed_kinds = 0;
    for (const char *value = nullptr; *++argv != nullptr;) {
        if (take_option(&value, &argv, "--emit")) {
            g_auto(GStrv) kinds = g_strsplit(value, ",", -1);
            for (char **kind = kinds; *kind != nullptr; kind++) {
                unnamed_kinds += strchr(*kind, '=') == nullptr;
                if (request == nullptr && g_str_has_prefix(*kind, "dep-info"))
                    request = g_strdup(*kind);
            }
        } else if (take_option(&value, &argv, "-C") && g_str_has_prefix(value, "extra-filename=")) {
            suffix = strchr(value, '=') + 1;
        } else if (**argv != '-' && g_str_has_suffix(*argv, ".rs")) {
            source = *argv;
        } else if (!take_option(&crate, &argv, "--crate-name") &&
                   !take_option(&folder, &argv, "--out-dir")) {
            take_option(&output, &argv, "-o");
        }
    }
    if (request == nullptr)
        return nullptr;
    if (strchr(request, '=') != nullptr)
        return g_strdup(strchr(request, '=') + 1);
    if (output != nullptr && unnamed_kinds == 1)
        return g_strdup(output);
    g_autofree char *in_folder = g_build_filename(folder, crate ?: path_name(source), nullptr);
    g_autofree char *ending = g_strconcat(suffix, ".d", nullptr);
    return path_with_ending(output ?: in_folder, ending);
}

bool dependency_file_of(char *const *argv, const char *environment, size_t environment_size,
                        DependencyFile *file)
{
    if (argv[0] == nullptr)
        return false;
    Program program = program_identify(argv);
    char *const *own = argv + program.word;
    *file = (DependencyFile){.path = named_by_option(own), .makes_targets = true};
    file->is_guess =
        file->path == nullptr && program.tool == &UNKNOWN_PROGRAM && is_run_as_compiler(own);
    if (file->is_guess)
        program.tool = &UNKNOWN_COMPILER;
    bool is_gcc_backend = matches_listed(path_name(own[0]), GCC_BACKENDS);
    if (file->path == nullptr && program.tool->parse == parse_rustc)
        file->path = rustc_file(own);
    else if (file->path == nullptr &&
             (program.tool->parse == parse_cc || program.tool->role == ROLE_BACKEND))
        find_cc_file(program, argv, file);
    if (file->path == nullptr && is_gcc_backend)
        find_appended_file(program, argv, environment, environment_size, file);
    if (file->path == nullptr)
        return false;

    g_auto(Operands) operands = read_operands(program, argv);
    file->by_toolchain = is_toolchain(program.tool->role);
    /* GCC's backends write only a temporary file, for the assembler. */
    if (!is_gcc_backend)
        file->output = g_strdup(file->makes_targets ? operands.output : file->path);
    return true;
}

void dependency_file_clear(DependencyFile *file)
{
    g_free(file->path);
    g_free(file->output);
    g_free(file->source);
}

GStrv dependency_file_later_names(const char *path)
{
    /* Automake renames it once the compile has succeeded. */
    GStrv names = g_new0(char *, 3);
    if (g_str_has_suffix(path, ".Tpo")) {
        names[0] = path_with_ending(path, ".Po");
        names[1] = path_with_ending(path, ".Plo");
    }
    return names;
}

bool is_module_name(const char *word)
{
    return matches_listed(word, "*.c++-module *.c++-header-unit *.c++m");
}
