/* The command lines of compilers, linkers and archivers. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/option_words.h"
#include "toolchains/parsed_command.h"

static const char HEADERS[] = "h hh hpp hxx H";
/* Fortran's `use` reads a file that another compile wrote. */
static const char MODULAR_SOURCES[] = "f90 F90 f95 F95 f03 F03 f08 F08";
static const char OBJECTS[] = "o obj lo os";
static const char LIBRARIES[] = "a so la lib rlib";

/* Options whose value is the next word, where that value could pass for an input. */
static const char CC_OPTIONS[] =
    "-I -D -U -L -B -T -l -u -z -e -MF -MT -MQ -MJ -include -imacros -include-pch -isystem -iquote "
    "-idirafter -isysroot -iprefix -imultiarch -imultilib --sysroot --param -target -arch -Xlinker "
    "-Xassembler -Xpreprocessor -Xclang -mllvm -aux-info -dumpbase -dumpbase-ext -dumpdir "
    "-main-file-name -resource-dir -dependency-file -split-dwarf-output -plugin --plugin -soname "
    "-h -rpath -Map "
    "-dynamic-linker --dynamic-linker --out-implib";

bool is_object_file(const char *path)
{
    return is_listed(path_extension(path), OBJECTS);
}

static bool is_linkable(const char *path)
{
    return is_object_file(path) || is_listed(path_extension(path), LIBRARIES) ||
           strstr(path_name(path), ".so.") != nullptr;
}

/* What a command line in the style of cc asks for. */
typedef struct {
    const char *stops_at; /* the extension of what it makes, if it does not link */
    const char *language;
    size_t source_count;
    const char *source;
    bool is_backend; /* whose -MD takes a file */
    bool analyses;   /* and makes only a report */
    bool preprocesses;
    bool reads_stdin;
    bool reads_nothing;
    bool imports;       /* it may name a precompiled header or a module */
    bool writes_module; /* beside its object, under the same name */
} CcOptions;

static void parse_feature(CcOptions *options, ParsedCommand *command, const char *word)
{
    if (strcmp(word, "-fsyntax-only") == 0)
        options->stops_at = "";
    else if (starts_with(word, "-fmodule-output="))
        command->side_output = strchr(word, '=') + 1;
    else if (word[2] == 'm' || word[2] == 'p') {
        options->writes_module |= strcmp(word, "-fmodule-output") == 0;
        options->imports |= starts_with(word, "-fmodule-file=");
        command->hides_imports |=
            matches_listed(word, "-fmodules -fmodules-ts -fprebuilt-module-path=*");
    }
}

/* These come last, since an invocation is known by its first input. */
static void add_imports(ParsedCommand *command, char *const *argv)
{
    while (*++argv != nullptr) {
        if (starts_with(*argv, "-fmodule-file="))
            command_add_input(command, strrchr(*argv, '=') + 1);
        if (strcmp(*argv, "-include-pch") != 0)
            continue;
        const char *header = g_strcmp0(argv[1], "-Xclang") == 0 ? argv[2] : argv[1];
        if (header != nullptr)
            command_add_input(command, header);
    }
}

static void parse_cc_option(CcOptions *options, ParsedCommand *command, char *const **argv)
{
    const char *word = **argv;
    if (is_plain_option(word))
        return;
    if (word[1] == '\0')
        options->reads_stdin = true;
    else if (word[1] == 'f')
        parse_feature(options, command, word);
    else if (strcmp(word, "--precompile") == 0)
        options->stops_at = "pcm";
    else if (word[1] == 'o' && !starts_with(word, "-opt") && !starts_with(word, "-obj"))
        take_option(&command->output, argv, "-o");
    else if (strcmp(word, "-c") == 0 || strcmp(word, "-S") == 0 || strcmp(word, "-emit-obj") == 0)
        options->stops_at = word[1] == 'S' ? "s" : options->stops_at ?: "o";
    else if (strcmp(word, "-E") == 0 || strcmp(word, "-M") == 0 || strcmp(word, "-MM") == 0)
        options->preprocesses = true;
    else if (strcmp(word, "-include") == 0 && command->forced_header == nullptr)
        take_option(&command->forced_header, argv, "-include");
    else if (strcmp(word, "--analyze") == 0)
        options->analyses = true;
    else if (is_listed(word, CC_OPTIONS) ||
             (options->is_backend && is_listed(word, "-MD -MMD --MD")))
        *argv += (*argv)[1] != nullptr;
    else if (!take_option(&options->language, argv, "-x"))
        take_option(&command->output, argv, "--output");
}

static CcOptions parse_cc_options(ParsedCommand *command, char *const *argv, bool is_backend)
{
    CcOptions options = {.language = "none", .is_backend = is_backend};
    char *const *all = argv;
    while (*++argv != nullptr) {
        const char *word = *argv;
        options.imports |= starts_with(word, "-Xclang") || starts_with(word, "-include-pch");
        if (word[0] == '-') {
            parse_cc_option(&options, command, &argv);
        } else if (strcmp(word, "/dev/null") == 0) {
            options.reads_nothing = true;
        } else if (is_linkable(word)) {
            command_add_input(command, word);
        } else if (is_source_file(word) || is_listed(path_extension(word), HEADERS) ||
                   (word[0] != '@' && strcmp(options.language, "none") != 0)) {
            command_add_input(command, word);
            options.source = word;
            options.source_count++;
            command->hides_imports |= is_listed(path_extension(word), MODULAR_SOURCES);
        }
    }
    if (options.imports)
        add_imports(command, all);
    return options;
}

static const char *default_output(ParsedCommand *command, const CcOptions *options)
{
    bool is_header =
        options->source_count == 1 && (g_str_has_suffix(options->language, "-header") ||
                                       (strcmp(options->language, "none") == 0 &&
                                        is_listed(path_extension(options->source), HEADERS)));
    if (options->stops_at == nullptr && !is_header)
        return "a.out";
    if (options->source_count != 1 || g_strcmp0(options->stops_at, "") == 0)
        return nullptr;
    if (is_header) {
        g_string_printf(command->output_buffer, "%s.gch", options->source);
    } else {
        const char *name = path_name(options->source);
        int stem = (int)((strrchr(name, '.') ?: name + strlen(name)) - name);
        g_string_printf(command->output_buffer, "%.*s.%s", stem, name, options->stops_at);
    }
    return command->output_buffer->str;
}

/* Kbuild tries the compiler out in a directory such as .tmp_4011, which it then removes. */
static bool is_thrown_away(const char *output)
{
    const char *folder = strstr(output, ".tmp_");
    const char *number = folder != nullptr ? folder + strlen(".tmp_") : "";
    return g_ascii_isdigit(*number) && number[strspn(number, "0123456789")] == '/';
}

static void classify_cc(ParsedCommand *command, const CcOptions *options)
{
    command->source_count = (uint32_t)options->source_count;
    bool keeps_output = command->output != nullptr && !is_listed(command->output, "- /dev/null");
    if ((command->inputs->len == 0 && (options->reads_nothing || !keeps_output)) ||
        (keeps_output && is_thrown_away(command->output))) {
        /* Asked for its version, or whether it takes an option. */
        command->phase = PHASE_CONFIGURE;
    } else if (options->preprocesses) {
        command->phase = PHASE_GENERATE;
    } else if (!options->analyses) {
        bool compiles = options->source_count > 0 || options->reads_stdin || options->stops_at;
        command->kind = compiles ? KIND_COMPILE : KIND_LINK;
        command->output = command->output ?: default_output(command, options);
        if (options->writes_module && command->output != nullptr)
            command_add_side_output(command, "pcm");
    }
}

void parse_cc(ParsedCommand *command, char *const *argv)
{
    CcOptions options = parse_cc_options(command, argv, false);
    options.preprocesses |= matches_listed(path_name(argv[0]), "cpp cpp-* *-cpp");
    classify_cc(command, &options);
}

void parse_backend(ParsedCommand *command, char *const *argv)
{
    CcOptions options = parse_cc_options(command, argv, true);
    options.stops_at = "";
    classify_cc(command, &options);
}

/* Its source may have any name, so this has to know every option that takes the next word. */
void parse_nasm(ParsedCommand *command, char *const *argv)
{
    static const char WITH_VALUES[] =
        "-f -l -I -i -P -p -D -d -U -u -X -Z -F -MD -MF -MT -MQ -@ --prefix --postfix --gprefix "
        "--gpostfix --lprefix --lpostfix --include --pragma --before";
    bool is_yasm = strstr(path_name(argv[0]), "yasm") != nullptr;
    CcOptions options = {.stops_at = "", .language = "none"};
    while (*++argv != nullptr) {
        if (is_listed(*argv, WITH_VALUES) || (is_yasm && is_listed(*argv, "-a -m -g -r -L")))
            argv += argv[1] != nullptr && *argv[1] != '-';
        else if (is_listed(*argv, "-M -MG -E -e"))
            options.preprocesses = true;
        else if (**argv != '-')
            command_add_input(command, *argv);
        else
            take_option(&command->output, &argv, "-o");
    }
    classify_cc(command, &options);
}

void parse_analyser(ParsedCommand *command, char *const *argv)
{
    parse_cc_options(command, argv, false);
    /* Those are what the compiler would write, which tells only whose source it is. */
    if (command->output != nullptr)
        command->hints.target_directory = path_parent(command->name_buffer, command->output);
    command->output = command->side_output = nullptr;
}

void parse_ld(ParsedCommand *command, char *const *argv)
{
    while (*++argv != nullptr) {
        if (**argv != '-' && is_linkable(*argv))
            command_add_input(command, *argv);
        else if (is_listed(*argv, CC_OPTIONS))
            argv += argv[1] != nullptr;
        else if (!take_option(&command->output, &argv, "-o"))
            take_option(&command->output, &argv, "--output");
    }
    classify_cc(command, &(CcOptions){});
}

void parse_ar(ParsedCommand *command, char *const *argv)
{
    const char *operation = nullptr;
    while (*++argv != nullptr) {
        if (starts_with(*argv, "--"))
            argv += strcmp(*argv, "--plugin") == 0 && argv[1] != nullptr;
        else if (operation == nullptr || (**argv == '-' && strpbrk(operation, "rqmtxp") == nullptr))
            operation = *argv;
        else if (**argv != '-' && command->output != nullptr)
            command_add_input(command, *argv);
        else if (**argv != '-' && !is_object_file(*argv))
            command->output = *argv;
    }
    if (operation != nullptr && strpbrk(operation, "txp") == nullptr) {
        command->kind = KIND_ARCHIVE;
    } else {
        command->is_utility = true;
        command->output = nullptr;
    }
}

void parse_ranlib(ParsedCommand *command, char *const *argv)
{
    parse_ld(command, argv);
    if (command->inputs->len > 0) {
        command->kind = KIND_ARCHIVE;
        command->output = g_ptr_array_index(command->inputs, 0);
    }
}

void parse_compiler(ParsedCommand *command, char *const *argv)
{
    parse_program(command, argv);
    for (size_t i = 0; i < command->inputs->len; i++)
        command->source_count += is_source_file(g_ptr_array_index(command->inputs, i));
    if (command->source_count > 0)
        command->kind = KIND_COMPILE;
    else if (command->inputs->len > 0 && command->output != nullptr)
        command->kind = KIND_LINK;
}
