/* Each package has a temporary folder. Its steps are recorded as passing that folder on, from each
 * to the next, and from the last to the package's importers. */
#include "toolchains/declared/go_packages.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/programs.h"

typedef struct {
    const Driver *driver;
    /* By the folder of each package with several steps. The value is the launch_mark of its
     * first assembler until it is compiled, and else null. */
    GHashTable *folders;
} Packages;

/* The archive of an import is complete only after its package's last step. */
static void record_imports(const Packages *packages, const Launch *user, const GPtrArray *inputs,
                           bool with_archives)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GString) parent = g_string_new(nullptr);
    for (guint i = 0; i < inputs->len; i++) {
        char *input = inputs->pdata[i];
        void *folder;
        if (*input != '/' || strcmp(path_extension(input), "a") != 0)
            continue;
        if (g_hash_table_lookup_extended(packages->folders, path_parent(parent, input), &folder,
                                         nullptr))
            g_ptr_array_add(paths, folder);
        else if (with_archives)
            g_ptr_array_add(paths, input);
    }
    driver_add_files(packages->driver, user, DECLARED_READ, paths);
}

/* Go starts the assembler only once the imports are built, but names them only to the compiler. */
static void add_compile(Packages *packages, const Launch *job, const ParsedCommand *command,
                        const char *folder)
{
    const Launch *assembler = g_hash_table_lookup(packages->folders, folder);
    if (assembler != nullptr)
        record_imports(packages, assembler, command->inputs, true);
    record_imports(packages, job, command->inputs, false);
    driver_add_file(packages->driver, job, DECLARED_WROTE, command->output);
}

static void add_job(void *data, const Launch *job)
{
    Packages *packages = data;
    char *const *argv = job->expanded ?: job->argv;
    g_auto(ParsedCommand) command = parsed_command_new();
    program_parse(program_identify(argv), argv, &command);
    if (command.output == nullptr || command.output[0] != '/')
        return;
    g_autoptr(GString) folder = g_string_new(nullptr);
    path_parent(folder, command.output);
    const char *tool = path_name(argv[0]);
    if (is_listed(tool, "compile link"))
        add_compile(packages, job, &command, folder->str);

    bool is_known = g_hash_table_contains(packages->folders, folder->str);
    if (is_known)
        driver_add_file(packages->driver, job, DECLARED_READ, folder->str);
    /* The C compiler is left out, because newer versions run several at once for one package. */
    if (!is_listed(tool, is_known ? "asm cgo compile" : "asm cgo"))
        return;
    driver_add_file(packages->driver, job, DECLARED_WROTE, folder->str);
    bool is_first_assembler = strcmp(tool, "asm") == 0 && command.phase == PHASE_GENERATE;
    g_hash_table_insert(packages->folders, g_strdup(folder->str),
                        is_first_assembler ? launch_mark(job) : nullptr);
}

static void *open_packages(const Driver *driver)
{
    Packages packages = {driver, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return g_memdup2(&packages, sizeof packages);
}

static void close_packages(void *packages)
{
    g_hash_table_unref(((Packages *)packages)->folders);
    g_free(packages);
}

const JobReader GO_PACKAGES = {open_packages, add_job, .close = close_packages};
