#include "report/analysis/invocations/tools.h"

#include <pthread.h>
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

/* Toolchain names also match with a target before them, and any name with a version after it. */
static const Tool TOOLS[] = {
    {"cc c++ gcc g++ xgcc xg++ clang clang++ cpp c89 c99 tcc icc icpc icx icpx nvcc hipcc "
     "emcc em++ gfortran flang flang-new ifort ifx gccgo gdc gccrs gm2",
     ROLE_TOOLCHAIN, PHASE_OTHER, read_cc},
    {"cc1 cc1plus cc1obj cc1objplus f951 lto1 gnat1 as nasm yasm llc", ROLE_BACKEND, PHASE_OTHER,
     read_backend},
    {"ld ld.bfd ld.gold ld.lld ld.mold lld mold collect2 wasm-ld", ROLE_TOOLCHAIN, PHASE_OTHER,
     read_ld},
    {"ar", ROLE_TOOLCHAIN, PHASE_OTHER, read_ar},
    {"ranlib", ROLE_TOOLCHAIN, PHASE_OTHER, read_ranlib},
    {"rustc clippy-driver", ROLE_TOOLCHAIN, PHASE_OTHER, read_rustc},
    {"javac kotlinc scalac ocamlc ocamlopt ocamlc.opt ocamlopt.opt ldc2 dmd swiftc valac tsc",
     ROLE_TOOLCHAIN, PHASE_OTHER, read_compiler},

    {"ccache sccache distcc icecc buildcache", ROLE_LAUNCHER, PHASE_OTHER, read_program},
    {"env nice ionice nohup setsid stdbuf taskset chrt time timeout flock sudo", ROLE_WRAPPER,
     PHASE_OTHER, nullptr},
    {"libtool slibtool", ROLE_LIBTOOL, PHASE_OTHER, read_libtool},

    {"make gmake bmake", ROLE_BUILDER, PHASE_OTHER, read_make},
    {"ninja ninja-build samu", ROLE_BUILDER, PHASE_OTHER, read_ninja},
    {"cargo go scons bazel dune waf", ROLE_BUILDER, PHASE_OTHER, read_subcommand},
    {"cmake", ROLE_PROGRAM, PHASE_OTHER, read_cmake},
    {"meson meson.py", ROLE_PROGRAM, PHASE_OTHER, read_meson},
    {"build-script-build build-script-main", ROLE_PROGRAM, PHASE_GENERATE, read_build_script},

    {"sh bash dash ash ksh mksh zsh", ROLE_SHELL, PHASE_OTHER, nullptr},
    {"python pypy perl ruby node lua tclsh", ROLE_INTERPRETER, PHASE_GENERATE, read_program},

    {"configure Configure config.status autogen.sh autoreconf autoconf autoheader automake aclocal "
     "libtoolize qmake gn",
     ROLE_PROGRAM, PHASE_CONFIGURE, nullptr},
    {"bison yacc byacc flex lex m4 gperf re2c ragel protoc flatc moc uic rcc swig bindgen msgfmt "
     "makeinfo texi2any pod2man help2man doxygen sphinx-build xsltproc asciidoc asciidoctor dtc bc",
     ROLE_PROGRAM, PHASE_GENERATE, read_program},
    {"ctest pytest py.test runtest prove test-driver bats", ROLE_PROGRAM, PHASE_TEST, nullptr},
    {"install install-sh mkinstalldirs", ROLE_PROGRAM, PHASE_INSTALL, nullptr},
    {"rm mv cp ln mkdir rmdir touch chmod cat echo printf true false test [ expr sed grep egrep "
     "awk gawk mawk tr cut sort uniq head tail wc cmp diff tee xargs find ls pwd basename dirname "
     "readlink realpath mktemp date uname which getconf move-if-change depcomp fixdep objtool "
     "objcopy objdump readelf nm strip",
     ROLE_UTILITY, PHASE_OTHER, nullptr},
};

/* Go's tools have everyday names, and are known by their folder too: pkg/tool/linux_amd64. */
static const Tool GO_TOOL = {"compile asm cgo link", ROLE_TOOLCHAIN, PHASE_OTHER, read_go_tool};
const Tool UNKNOWN_PROGRAM = {"", ROLE_PROGRAM, PHASE_OTHER, read_program};
const Tool UNKNOWN_COMPILER = {"", ROLE_TOOLCHAIN, PHASE_OTHER, read_cc};

/* A script or a launched compiler is named within the first few words. */
enum { IDENTIFYING_WORDS = 8, LONGEST_NAME = 128 };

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
    char name[LONGEST_NAME];
    g_strlcpy(name, path_name(path), sizeof name);
    if (!is_script && is_listed(name, GO_TOOL.names) && strstr(path, "/tool/") != nullptr)
        return &GO_TOOL;
    cut_version(name);
    tool = look_up(name);
    if (tool != nullptr)
        return tool;
    /* A script called run-cc is no cross compiler. */
    const char *dash = is_script ? nullptr : strrchr(name, '-');
    tool = dash != nullptr ? look_up(dash + 1) : nullptr;
    bool has_targets = tool != nullptr && (tool_is_toolchain(tool) || tool->role == ROLE_LIBTOOL);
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
    if (tool == &UNKNOWN_PROGRAM || tool->role == ROLE_SHELL || tool->role == ROLE_INTERPRETER)
        return (Program){.tool = interpreter, .script = script};
    return (Program){.tool = tool, .word = script};
}

static Program identify_launched(char *const *argv, Program launcher)
{
    for (size_t i = launcher.word + 1; argv[i] != nullptr && argv[i][0] != '-'; i++) {
        const Tool *tool = tool_at(argv[i], false);
        if (tool->role != ROLE_LAUNCHER && strchr(argv[i], '=') == nullptr)
            return (Program){.tool = tool_is_toolchain(tool) ? tool : &UNKNOWN_COMPILER,
                             .word = i,
                             .launched = true};
    }
    return launcher;
}

/* Every process passes through here, and the text after a shell's -c is often long. */
Program program_identify(Words *words, const Recording *recording, Command command)
{
    words_read_first(words, recording, command, 2);
    const Tool *tool = words->count > 0 ? tool_at(words->argv[0], false) : &UNKNOWN_PROGRAM;
    bool runs_scripts = tool->role == ROLE_SHELL || tool->role == ROLE_INTERPRETER;
    if (words->count < 2 ||
        (runs_scripts ? strcmp(words->argv[1], "-c") == 0 : tool->role != ROLE_LAUNCHER))
        return (Program){.tool = tool};
    words_read_first(words, recording, command, IDENTIFYING_WORDS);
    Program program = runs_scripts ? identify_script(words->argv, tool) : (Program){.tool = tool};
    return program.tool->role == ROLE_LAUNCHER ? identify_launched(words->argv, program) : program;
}
