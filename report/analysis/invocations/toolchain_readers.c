/* The command lines of compilers, linkers and archivers. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "report/analysis/invocations/readers.h"

static const char SOURCES[] =
    "c cc cpp cxx c++ cp C CPP cppm ixx i ii m mm s S sx asm ll cu hip f F "
    "for f77 f90 F90 f95 F95 f03 F03 f08 F08 d adb ads mod rs go java kt "
    "scala ml mli swift vala ts";
static const char HEADERS[] = "h hh hpp hxx H";
static const char OBJECTS[] = "o obj lo os";
static const char LIBRARIES[] = "a so la lib rlib";

/* Options whose value is the next word, where that value could pass for an input. */
static const char CC_OPTIONS[] =
    "-I -D -U -L -B -T -l -u -z -e -MF -MT -MQ -MJ -include -imacros -include-pch -isystem -iquote "
    "-idirafter -isysroot -iprefix -imultiarch -imultilib --sysroot --param -target -arch -Xlinker "
    "-Xassembler -Xpreprocessor -Xclang -mllvm -aux-info -dumpbase -dumpbase-ext -dumpdir "
    "-main-file-name -dependency-file -split-dwarf-output -plugin -soname -h -rpath -Map "
    "-dynamic-linker --dynamic-linker --out-implib";

bool is_source_file(const char *path)
{
    return is_listed(path_extension(path), SOURCES);
}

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
    bool preprocesses;
    bool reads_stdin;
    bool reads_nothing;
} CcRequest;

static void read_cc_option(CcRequest *request, Reading *reading, char *const **argv)
{
    const char *word = **argv;
    /* Most options are like -Idir, -Wall or -mno-sse, and need no search of the lists. */
    if (word[1] != '\0' && strchr("IDUOLgWm", word[1]) != nullptr && word[2] != '\0' &&
        (word[1] != 'm' || (strcmp(word, "-mllvm") != 0 && strcmp(word, "-main-file-name") != 0)))
        return;
    if (word[1] == '\0')
        request->reads_stdin = true;
    else if (word[1] == 'f')
        request->stops_at = strcmp(word, "-fsyntax-only") == 0 ? "" : request->stops_at;
    else if (is_listed(word, "-E -M -MM"))
        request->preprocesses = true;
    else if (is_listed(word, "-c -emit-obj -S"))
        request->stops_at = word[1] == 'S' ? "s" : request->stops_at ?: "o";
    else if (is_listed(word, CC_OPTIONS))
        *argv += (*argv)[1] != nullptr;
    else if (!take_option(&request->language, argv, "-x") &&
             !take_option(&reading->output, argv, "--output") &&
             !matches_listed(word, "-opt* -obj*"))
        take_option(&reading->output, argv, "-o");
}

static CcRequest read_cc_request(Reading *reading, char *const *argv)
{
    CcRequest request = {.language = "none"};
    while (*++argv != nullptr) {
        const char *word = *argv;
        if (word[0] == '-') {
            read_cc_option(&request, reading, &argv);
        } else if (strcmp(word, "/dev/null") == 0) {
            request.reads_nothing = true;
        } else if (is_linkable(word)) {
            reading_add_input(reading, word);
        } else if (is_source_file(word) || is_listed(path_extension(word), HEADERS) ||
                   (word[0] != '@' && strcmp(request.language, "none") != 0)) {
            reading_add_input(reading, word);
            request.source = word;
            request.source_count++;
        }
    }
    return request;
}

static const char *default_output(Reading *reading, const CcRequest *request)
{
    if (request->stops_at == nullptr)
        return "a.out";
    if (request->source_count != 1 || *request->stops_at == '\0')
        return nullptr;
    if (is_listed(path_extension(request->source), HEADERS)) {
        g_string_printf(reading->output_buffer, "%s.gch", request->source);
    } else {
        const char *name = path_name(request->source);
        int stem = (int)((strrchr(name, '.') ?: name + strlen(name)) - name);
        g_string_printf(reading->output_buffer, "%.*s.%s", stem, name, request->stops_at);
    }
    return reading->output_buffer->str;
}

/* Kbuild tries the compiler out in a directory such as .tmp_4011, which it then removes. */
static bool is_thrown_away(const char *output)
{
    const char *folder = strstr(output, ".tmp_");
    const char *number = folder != nullptr ? folder + strlen(".tmp_") : "";
    return g_ascii_isdigit(*number) && number[strspn(number, "0123456789")] == '/';
}

static void settle_cc(Reading *reading, const CcRequest *request)
{
    bool keeps_output = reading->output != nullptr && !is_listed(reading->output, "- /dev/null");
    if ((reading->inputs->len == 0 && (request->reads_nothing || !keeps_output)) ||
        (keeps_output && is_thrown_away(reading->output))) {
        /* Asked for its version, or whether it takes an option. */
        reading->phase = PHASE_CONFIGURE;
    } else if (request->preprocesses) {
        reading->phase = PHASE_GENERATE;
    } else {
        bool compiles = request->source_count > 0 || request->reads_stdin || request->stops_at;
        reading->kind = compiles ? KIND_COMPILE : KIND_LINK;
        reading->output = reading->output ?: default_output(reading, request);
    }
}

void read_cc(Reading *reading, char *const *argv)
{
    CcRequest request = read_cc_request(reading, argv);
    request.preprocesses |= matches_listed(path_name(argv[0]), "cpp cpp-* *-cpp");
    settle_cc(reading, &request);
}

void read_backend(Reading *reading, char *const *argv)
{
    CcRequest request = read_cc_request(reading, argv);
    request.stops_at = "";
    settle_cc(reading, &request);
}

void read_ld(Reading *reading, char *const *argv)
{
    while (*++argv != nullptr) {
        if (**argv != '-' && is_linkable(*argv))
            reading_add_input(reading, *argv);
        else if (is_listed(*argv, CC_OPTIONS))
            argv += argv[1] != nullptr;
        else if (!take_option(&reading->output, &argv, "-o"))
            take_option(&reading->output, &argv, "--output");
    }
    settle_cc(reading, &(CcRequest){});
}

void read_ar(Reading *reading, char *const *argv)
{
    const char *operation = nullptr;
    while (*++argv != nullptr) {
        if (g_str_has_prefix(*argv, "--"))
            argv += strcmp(*argv, "--plugin") == 0 && argv[1] != nullptr;
        else if (operation == nullptr || (**argv == '-' && strpbrk(operation, "rqmtxp") == nullptr))
            operation = *argv;
        else if (**argv != '-' && reading->output != nullptr)
            reading_add_input(reading, *argv);
        else if (**argv != '-' && !is_object_file(*argv))
            reading->output = *argv;
    }
    if (operation != nullptr && strpbrk(operation, "txp") == nullptr) {
        reading->kind = KIND_ARCHIVE;
    } else {
        reading->is_chore = true;
        reading->output = nullptr;
    }
}

void read_ranlib(Reading *reading, char *const *argv)
{
    read_ld(reading, argv);
    if (reading->inputs->len > 0) {
        reading->kind = KIND_ARCHIVE;
        reading->output = g_ptr_array_index(reading->inputs, 0);
    }
}

void read_compiler(Reading *reading, char *const *argv)
{
    read_program(reading, argv);
    for (size_t i = 0; i < reading->inputs->len && reading->kind != KIND_COMPILE; i++) {
        if (is_source_file(g_ptr_array_index(reading->inputs, i)))
            reading->kind = KIND_COMPILE;
        else if (reading->output != nullptr)
            reading->kind = KIND_LINK;
    }
}
