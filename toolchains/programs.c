#include "toolchains/programs.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/build_servers.h"

/* Toolchain names also match with a target before them, and any name with a version after it. */
static const Tool TOOLS[] = {
    {"cc c++ gcc g++ xgcc xg++ clang clang++ cpp c89 c99 tcc icc icpc icx icpx nvcc hipcc "
     "emcc em++ gfortran flang flang-new ifort ifx gccgo gdc gccrs gm2",
     ROLE_TOOLCHAIN, PHASE_OTHER, parse_cc, &GNU_SYNTAX},
    {"cc1 cc1plus cc1obj cc1objplus cc1gm2 f951 lto1 gnat1 as llc", ROLE_BACKEND, PHASE_OTHER,
     parse_backend, &GNU_SYNTAX},
    {"nasm yasm", ROLE_BACKEND, PHASE_OTHER, parse_nasm, &GNU_SYNTAX},
    {"ld ld.bfd ld.gold ld.lld ld.mold ld.wild ld64.lld lld mold collect2 wasm-ld", ROLE_TOOLCHAIN,
     PHASE_OTHER, parse_ld, &GNU_SYNTAX},
    {"ar", ROLE_TOOLCHAIN, PHASE_OTHER, parse_ar, &GNU_SYNTAX},
    {"ranlib", ROLE_TOOLCHAIN, PHASE_OTHER, parse_ranlib, &GNU_SYNTAX},
    {"rustc clippy-driver", ROLE_TOOLCHAIN, PHASE_OTHER, parse_rustc, &RUST_SYNTAX},
    {"javac kotlinc", ROLE_TOOLCHAIN, PHASE_OTHER, parse_compiler, &JAVA_SYNTAX},
    {"scalac ocamlc ocamlopt ocamlc.opt ocamlopt.opt ldc2 dmd swiftc valac", ROLE_TOOLCHAIN,
     PHASE_OTHER, parse_compiler, &GNU_SYNTAX},
    /* Some package managers run the script itself, and not a link that has the tool's name. */
    {"tsc tsc.js tsgo tsgo.js vue-tsc vue-tsc.js", ROLE_TOOLCHAIN, PHASE_OTHER, parse_bundler,
     &GNU_SYNTAX},
    /* Without a response syntax, these count for folding only: what they read is not kept. */
    {"esbuild webpack webpack.js webpack-cli rollup rolldown rspack rspack.js swc swc.js babel "
     "babel.js tsup tsdown",
     ROLE_TOOLCHAIN, PHASE_OTHER, .parse = parse_bundler},
    {"vite vite.js parcel rsbuild next nuxt astro ng ng.js react-scripts react-scripts.js",
     ROLE_TOOLCHAIN, PHASE_OTHER, .parse = parse_web_framework},

    /* Parts of toolchains whose children may be more than helpers, or whose options differ. */
    {"ghc zig lto-wrapper", ROLE_PROGRAM, PHASE_OTHER, parse_program, &GNU_SYNTAX},
    {"rustdoc", ROLE_PROGRAM, PHASE_OTHER, parse_rustdoc, &RUST_SYNTAX},
    {"clang-cl lld-link", ROLE_PROGRAM, PHASE_OTHER, parse_program, &WINDOWS_SYNTAX},
    {"clang-scan-deps makedepend", ROLE_PROGRAM, PHASE_GENERATE, .parse = parse_analyser},
    {"clang-tidy clang-check clang-query clazy-standalone include-what-you-use iwyu cppcheck "
     "sparse smatch",
     ROLE_PROGRAM, PHASE_OTHER, .parse = parse_analyser},

    {"ccache sccache distcc icecc buildcache", ROLE_LAUNCHER, PHASE_OTHER, parse_program,
     &GNU_SYNTAX},
    {"env nice ionice nohup setsid stdbuf taskset chrt time timeout flock sudo linux-sandbox "
     "process-wrapper",
     ROLE_WRAPPER, .phase = PHASE_OTHER},
    {"libtool slibtool", ROLE_LIBTOOL, PHASE_OTHER, .parse = parse_libtool},

    {"make gmake bmake", ROLE_BUILD_TOOL, PHASE_OTHER, .parse = parse_make},
    {"ninja ninja-build samu", ROLE_BUILD_TOOL, PHASE_OTHER, .parse = parse_ninja},
    {"cargo go scons dune waf", ROLE_BUILD_TOOL, PHASE_OTHER, .parse = parse_subcommand},
    {"bazel bazelisk gradle gradlew", ROLE_BUILD_TOOL, .phase = PHASE_OTHER},
    {"java", ROLE_PROGRAM, PHASE_OTHER, .parse = parse_java},
    {"npm npm-cli.js npx npx-cli.js yarn yarn.js pnpm pnpm.cjs pnpm.mjs", ROLE_PROGRAM, PHASE_OTHER,
     .parse = parse_subcommand},
    {"cmake", ROLE_PROGRAM, PHASE_OTHER, .parse = parse_cmake},
    {"meson meson.py", ROLE_PROGRAM, PHASE_OTHER, .parse = parse_meson},
    {"build-script-build build-script-main", ROLE_PROGRAM, PHASE_GENERATE,
     .parse = parse_build_script},

    {"sh bash dash ash ksh mksh zsh busybox", ROLE_SHELL, .phase = PHASE_OTHER},
    {"python pypy perl ruby node lua luajit php tclsh", ROLE_INTERPRETER, PHASE_GENERATE,
     .parse = parse_program},

    {"configure Configure config.status autogen.sh autoreconf autoconf autoheader automake aclocal "
     "libtoolize qmake gn",
     ROLE_PROGRAM, .phase = PHASE_CONFIGURE},
    {"bison yacc byacc flex lex m4 gperf re2c ragel protoc flatc moc uic rcc swig bindgen msgfmt "
     "makeinfo texi2any pod2man help2man doxygen sphinx-build xsltproc asciidoc asciidoctor dtc bc",
     ROLE_PROGRAM, PHASE_GENERATE, .parse = parse_program},
    {"ctest pytest py.test runtest prove test-driver bats", ROLE_PROGRAM, .phase = PHASE_TEST},
    {"install install-sh mkinstalldirs", ROLE_PROGRAM, .phase = PHASE_INSTALL},
    {"rm mv cp ln mkdir rmdir touch chmod cat echo printf true false test [ expr sed grep egrep "
     "awk gawk mawk tr cut sort uniq head tail wc cmp diff tee xargs find ls pwd basename dirname "
     "readlink realpath mktemp date uname which getconf move-if-change depcomp fixdep objtool "
     "objcopy objdump readelf nm strip",
     ROLE_UTILITY, .phase = PHASE_OTHER},
};

/* Go's tools have everyday names, so a command is Go's only in their folder: pkg/tool/linux_amd64.
 */
static const Tool GO_TOOL = {"compile asm cgo link", ROLE_TOOLCHAIN, PHASE_OTHER, parse_go_tool,
                             &GO_SYNTAX};
/* It calls itself bazel(WORKSPACE). */
static const Tool BAZEL_SERVER = {"bazel(*", ROLE_BUILD_TOOL, PHASE_OTHER,
                                  .parse = parse_bazel_server};
const Tool UNKNOWN_PROGRAM = {"", ROLE_PROGRAM, PHASE_OTHER, .parse = parse_program};
const Tool UNKNOWN_COMPILER = {"", ROLE_TOOLCHAIN, PHASE_OTHER, parse_cc, &GNU_SYNTAX};

/* Besides shells and toolchains. */
static const char NEVER_TRACING[] =
    "make gmake bmake ninja samu cmake cargo xargs find awk gawk mawk timeout flock";
static const char OUTPUT_FILTERS[] =
    "tee cat grep egrep sed awk gawk mawk tr head tail ts logger less pv";

static GHashTable *tools_by_name;

static void index_tools(void)
{
    tools_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(TOOLS); i++) {
        g_autofree char **names = g_strsplit(TOOLS[i].names, " ", -1);
        for (char **name = names; *name != nullptr; name++)
            g_hash_table_insert(tools_by_name, *name, (void *)&TOOLS[i]);
    }
}

static const Tool *look_up(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_tools);
    return g_hash_table_lookup(tools_by_name, name);
}

/* g++-12, python3.11 and gcc-posix are g++, python and gcc. */
static void cut_version(char *name)
{
    char *end = name + strlen(name);
    if (matches_listed(name, "*-posix *-win32 *.real"))
        end = MAX(strrchr(name, '-') ?: name, strrchr(name, '.') ?: name);
    while (end > name && strchr("0123456789.-", end[-1]) != nullptr)
        end--;
    *end = '\0';
}

static const Tool *tool_at(const char *path, bool is_script)
{
    const Tool *tool = look_up(path_name(path));
    if (tool != nullptr)
        return tool;
    char name[NAME_MAX + 1];
    g_strlcpy(name, path_name(path), sizeof name);
    if (!is_script && is_listed(name, GO_TOOL.names) && strstr(path, "/tool/") != nullptr)
        return &GO_TOOL;
    if (matches_listed(name, BAZEL_SERVER.names))
        return &BAZEL_SERVER;
    cut_version(name);
    tool = look_up(name);
    if (tool != nullptr)
        return tool;
    /* A script called run-cc is no cross compiler. */
    const char *dash = is_script ? nullptr : strrchr(name, '-');
    tool = dash != nullptr ? look_up(dash + 1) : nullptr;
    bool has_targets =
        tool != nullptr && (tool->response_syntax != nullptr || tool->role == ROLE_LIBTOOL);
    return has_targets ? tool : &UNKNOWN_PROGRAM;
}

/* Where an interpreter's script or module stands, or 0 if its program is in the command itself. */
static size_t find_script(char *const *argv, Role role)
{
    for (size_t i = 1; argv[i] != nullptr; i++) {
        const char *word = argv[i];
        if (word[0] != '-' && word[0] != '+')
            return i;
        if (word[1] == '-')
            continue;
        char last = word[strlen(word) - 1];
        if (role == ROLE_SHELL ? strchr(word, 'c') != nullptr : strchr("ceE-", last) != nullptr)
            return 0;
        i += argv[i + 1] != nullptr &&
             (role == ROLE_SHELL ? last == 'o' : is_listed(word, "-I -W -X"));
    }
    return 0;
}

static Program identify_script(char *const *argv, const Tool *interpreter)
{
    size_t script = find_script(argv, interpreter->role);
    const Tool *tool = script > 0 ? tool_at(argv[script], true) : &UNKNOWN_PROGRAM;
    /* `busybox sh` names no script. */
    if (tool == interpreter && tool->role == ROLE_SHELL)
        return (Program){.tool = tool, .word = script};
    if (tool == &UNKNOWN_PROGRAM || runs_scripts(tool->role))
        return (Program){.tool = interpreter, .script = script};
    return (Program){.tool = tool, .word = script};
}

static Program identify_launched(char *const *argv, Program launcher)
{
    for (size_t i = launcher.word + 1; argv[i] != nullptr && argv[i][0] != '-'; i++) {
        const Tool *tool = tool_at(argv[i], false);
        if (tool->role != ROLE_LAUNCHER && strchr(argv[i], '=') == nullptr)
            return (Program){.tool = is_toolchain(tool->role) ? tool : &UNKNOWN_COMPILER,
                             .word = i,
                             .launched = true};
    }
    return launcher;
}

Program program_identify(char *const *argv)
{
    Program program = {.tool = tool_at(argv[0] ?: "", false)};
    if (runs_scripts(program.tool->role))
        program = identify_script(argv, program.tool);
    return program.tool->role == ROLE_LAUNCHER ? identify_launched(argv, program) : program;
}

void program_parse(Program program, char *const *argv, ParsedCommand *command)
{
    const Tool *tool = program.tool;
    g_ptr_array_set_size(command->inputs, 0);
    *command = (ParsedCommand){
        .kind = KIND_OTHER,
        .phase = tool->phase,
        .encloses = tool->phase == PHASE_CONFIGURE || tool->phase == PHASE_TEST,
        .inputs = command->inputs,
        .output_buffer = command->output_buffer,
        .name_buffer = command->name_buffer,
        .side_buffer = command->side_buffer,
        .subject_buffer = command->subject_buffer,
    };
    if (argv[0] == nullptr)
        return;
    if (program.script > 0)
        command_add_input(command, argv[program.script]);
    if (tool == &UNKNOWN_PROGRAM && strchr(argv[program.word], '/') != nullptr)
        command->hints.program = argv[program.word];
    bool is_inline_code = tool->role == ROLE_INTERPRETER && program.script == 0;
    if (tool->parse != nullptr && !is_inline_code)
        tool->parse(command, argv + (program.script ?: program.word));
}

const Tool *tool_in_any_folder(const char *program)
{
    return is_listed(path_name(program), GO_TOOL.names) ? &GO_TOOL : tool_at(program, false);
}

bool is_toolchain_program(const char *program)
{
    return tool_in_any_folder(program)->response_syntax != nullptr;
}

bool is_run_as_compiler(char *const *argv)
{
    bool compiles = false, has_source = false, has_object = false;
    for (; argv[0] != nullptr && argv[1] != nullptr; argv++) {
        /* It was handed another's command line. */
        bool is_command = strcmp(argv[1], "--") == 0 ||
                          (*argv[1] != '-' && *argv[0] != '-' && is_toolchain_program(argv[1]));
        if (is_command && !compiles && !has_object)
            return false;
        compiles |= strcmp(argv[1], "-c") == 0;
        has_source |= argv[1][0] != '-' && is_source_file(argv[1]);
        has_object |= strcmp(argv[0], "-o") == 0 && is_object_file(argv[1]);
    }
    return compiles && has_source && has_object;
}

bool is_shell(const char *program)
{
    return tool_at(program, false)->role == ROLE_SHELL;
}

bool is_interpreter(const char *program)
{
    /* The file behind the usual name may have more after its version, as python3.13t has. */
    const char *name = path_name(program);
    g_autofree char *stem = g_strndup(name, strcspn(name, G_CSET_DIGITS "."));
    return tool_at(stem, false)->role == ROLE_INTERPRETER;
}

bool never_traces(const char *program)
{
    return is_shell(program) || is_toolchain_program(program) ||
           is_listed(path_name(program), NEVER_TRACING);
}

bool is_output_filter(const char *program)
{
    return is_listed(path_name(program), OUTPUT_FILTERS);
}

bool is_daemon_client(const char *name)
{
    return is_listed(name, "bazel bazelisk buck2 buildctl distcc docker docker-buildx gradle "
                           "gradlew icecc mvnd nerdctl nix nix-build pants podman rewrapper "
                           "sbtn sccache ssh");
}

bool is_timer_program(const char *name)
{
    return is_listed(name, "sleep");
}

bool is_unmounter(const char *program)
{
    return is_listed(path_name(program), "umount fusermount fusermount3");
}

const ResponseSyntax *response_syntax_of(const char *program, const char *next)
{
    const Tool *tool = tool_in_any_folder(program);
    if (tool->role == ROLE_LAUNCHER)
        tool = tool_in_any_folder(next);
    return tool->response_syntax ?: &GNU_SYNTAX;
}
