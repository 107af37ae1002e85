#include "toolchains/build_servers.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

static ActionParser parse_bazel_action, parse_gradle_action;

static const BuildServer BAZEL = {"Bazel", "(bazel)", "package", "bazel build --profile=FILE",
                                  parse_bazel_action};
static const BuildServer GRADLE = {"Gradle", "(gradle)", "module", "gradle --profile",
                                   parse_gradle_action};

/* By the name of the main class or of the jar. The client builds by itself under --no-daemon. */
static const struct {
    const char *programs;
    const char *subject;
} GRADLE_PROGRAMS[] = {
    {"*.GradleMain *.GradleWrapperMain gradle-wrapper.jar gradle-launcher-* gradle-gradle-cli-*",
     "Gradle client"},
    {"*.GradleDaemon", "Gradle daemon"},
    {"*.GradleWorkerMain", "Gradle worker"},
};

static void set_server(ParsedCommand *command, const BuildServer *server, const char *subject)
{
    command->hints.server = server;
    command->hints.package = server->stage;
    command->subject = subject ?: command->subject;
}

static void enclose(ParsedCommand *command, Phase phase)
{
    command->phase = phase;
    command->encloses = true;
}

/* Sets `out` to the package of a file, which `path` names from "bazel-out/" on, or returns false.
 * A rule keeps its intermediate files in a folder such as _objs, beneath its package. */
static bool find_package_of_output(GString *out, const char *path)
{
    g_autofree char *word = g_strndup(path, strcspn(path, " \t\n;&|)'\""));
    /* bazel-out/CONFIGURATION/bin/PACKAGE/FILE */
    g_auto(GStrv) parts = g_strsplit(word, "/", 4);
    if (g_strv_length(parts) < 4)
        return false;
    const char *file = parts[3], *own = *file == '_' ? file : strstr(file, "/_");
    bool is_folder = own != nullptr && strchr(own + 1, '/') != nullptr;
    const char *end = is_folder ? own : strrchr(file, '/') ?: file;
    /* A test has a folder for its logs. */
    if (strcmp(parts[2], "testlogs") == 0)
        end = memrchr(file, '/', (size_t)(end - file)) ?: file;
    g_string_append_len(g_string_truncate(out, 0), file, end - file);
    return true;
}

/* Without a known output, the last generated file that it names is the likeliest. */
static const char *bazel_output(const ParsedCommand *command, char *const *argv)
{
    const char *output = nullptr;
    for (; *argv != nullptr; argv++)
        output = g_strrstr(*argv, "bazel-out/") ?: output;
    return strstr(command->output ?: "", "bazel-out/") ?: output;
}

static void parse_bazel_action(ParsedCommand *command, char *const *argv, const char *directory,
                               GString *buffer)
{
    /* Only repository rules run elsewhere. They fetch, and try out the toolchain. */
    if (directory[0] == '/' && strstr(directory, "/execroot/") == nullptr &&
        strstr(directory, "/bazel-workers/") == nullptr) {
        enclose(command, PHASE_CONFIGURE);
        return;
    }
    if (g_strv_contains((const char *const *)argv, "--persistent_worker")) {
        set_server(command, &BAZEL, nullptr);
        return;
    }
    const char *output = bazel_output(command, argv), *test = nullptr;
    for (; argv[0] != nullptr && test == nullptr; argv++) {
        if (g_str_has_suffix(*argv, "/tools/test/test-setup.sh"))
            test = argv[1];
        if (strstr(*argv, "bazel_tools/tools/test/") != nullptr)
            enclose(command, PHASE_TEST);
        else if (strstr(*argv, "/genrule-setup.sh") != nullptr)
            enclose(command, PHASE_GENERATE);
    }
    if (test != nullptr) {
        command->subject = test;
        command->hints.package = strchr(test, '/') ? path_parent(buffer, test) : "";
    } else if (output != nullptr && find_package_of_output(buffer, output)) {
        command->hints.package = buffer->str;
    }
}

/* A task runs its programs in its module's directory, but a C compiler in that of the objects. */
static void parse_gradle_action(ParsedCommand *command, char *const *, const char *directory,
                                GString *buffer)
{
    if (command->hints.server != nullptr)
        return;
    const char *end = g_strrstr(directory, "/build/obj") ?: strchr(directory, '\0');
    g_string_append_len(g_string_truncate(buffer, 0), directory, end - directory);
    command->hints.package = nullptr;
    command->hints.target_directory = buffer->str;
}

bool is_jvm_source(const char *path)
{
    return is_listed(path_extension(path), "java kt groovy scala");
}

const char *module_of_classes(GString *out, const char *directory)
{
    const char *end = strstr(directory, "/build/classes/");
    return end != nullptr
               ? g_string_append_len(g_string_truncate(out, 0), directory, end - directory)->str
               : nullptr;
}

void parse_bazel_server(ParsedCommand *command, char *const *)
{
    set_server(command, &BAZEL, "server");
}

void parse_java(ParsedCommand *command, char *const *argv)
{
    parse_program(command, argv);
    while (*++argv != nullptr && (**argv == '-' || **argv == '@')) {
        argv += argv[1] != nullptr &&
                is_listed(*argv, "-cp -classpath --class-path -p --module-path --add-modules "
                                 "--add-opens --add-exports --add-reads --patch-module");
    }
    if (*argv == nullptr)
        return;
    command->subject = path_name(*argv);
    if (g_str_has_prefix(argv[1] ?: "", "'Gradle Test Executor")) {
        command->subject = "Gradle test executor";
        enclose(command, PHASE_TEST);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(GRADLE_PROGRAMS); i++) {
        if (matches_listed(path_name(*argv), GRADLE_PROGRAMS[i].programs))
            set_server(command, &GRADLE, GRADLE_PROGRAMS[i].subject);
    }
    if (g_str_has_suffix(*argv, ".KotlinCompileDaemon"))
        set_server(command, &GRADLE, "Kotlin daemon");
}
