"""The projects that bench/regressions.py edits, each with its common header and one source."""

from dataclasses import replace

from checkouts import Project, part_of
from workloads import (
    BZIP2, C_ARES, CMARK, DOUBLE_CONVERSION, GIT, JANSSON, JANSSON_HEADER, KERNEL, LEVELDB,
    LIBARCHIVE, LIBARCHIVE_HEADER, LIBARCHIVE_OBJECT, LIBEVENT, LIBIBERTY, LIBPNG, LIBUV,
    LIBUV_OBJECT, LIBXML2, LIBYAML, MUJS, MUPARSER, PCRE2, RE2, READLINE, YAML_CPP, ZEROMQ,
    ZEROMQ_OBJECT, ZLIB,
)

LIBIBERTY_PART = part_of(
    LIBIBERTY,
    "{}.o",
    "d-demangle rust-demangle simple-object-elf sha1 hashtab md5 pex-common floatformat splay-tree "
    "dyn-string argv fibheap cplus-dem pex-unix strsignal concat xmalloc",
)
KERNEL_PART = part_of(
    KERNEL, "kernel/time/{}.o", "hrtimer ntp clockevents timer_list jiffies timeconv"
)
LIBUV_PART = part_of(
    LIBUV,
    LIBUV_OBJECT,
    "uv-common inet timer unix/core unix/fs unix/process unix/signal unix/stream unix/tcp unix/udp",
)
LIBXML2_PART = part_of(LIBXML2, "{}.lo", "uri list dict buf entities xmlstring threads")
GIT_PART = part_of(
    GIT, "{}.o", "attr bundle color date dir ident mailmap path quote refspec tag url"
)
ZEROMQ_PART = part_of(ZEROMQ, ZEROMQ_OBJECT, "dist fq lb mailbox msg options own pipe timers trie")
LEVELDB_PART = part_of(
    LEVELDB,
    "CMakeFiles/leveldb.dir/{}.cc.o",
    "db/dbformat db/filename db/memtable table/block table/format table/merger util/cache",
)
RE2_PART = part_of(RE2, "obj/re2/{}.o", "bitstate mimics_pcre nfa onepass simplify stringpiece")
YAML_CPP_PART = part_of(
    YAML_CPP,
    "CMakeFiles/yaml-cpp.dir/src/{}.cpp.o",
    "binary depthguard emitterstate exceptions memory null ostream_wrapper stream",
)
MUJS_PART = part_of(
    MUJS,
    "build/release/js{}.o",
    "array builtin compile date error function gc lex math number object on parse property run "
    "state string value",
)
MUPARSER_PART = part_of(
    MUPARSER, "CMakeFiles/muparser.dir/src/muParser{}.cpp.o", "Bytecode Callback Error Int"
)
LIBARCHIVE_PART = part_of(
    LIBARCHIVE,
    LIBARCHIVE_OBJECT,
    "acl entry entry_link_resolver entry_stat match options pathmatch rb read read_disk_posix "
    "read_open_filename read_support_format_cpio read_support_format_tar string util write "
    "write_set_format_pax write_set_format_ustar",
)
# In most of them, every compile reads the header, so that no control is left.
PROJECTS = {
    "libiberty": Project(
        LIBIBERTY_PART, "source/include/ansidecl.h", "source/libiberty/d-demangle.c"
    ),
    "zlib": Project(
        replace(ZLIB, build="ninja zlibstatic"), "build/src/zlib.h", "build/src/trees.c"
    ),
    "kernel": Project(
        KERNEL_PART, "source/kernel/time/tick-internal.h", "source/kernel/time/hrtimer.c"
    ),
    "libuv": Project(LIBUV_PART, "source/include/uv.h", "source/src/unix/fs.c"),
    "libxml2": Project(LIBXML2_PART, "source/include/libxml/xmlexports.h", "source/uri.c"),
    "readline": Project(READLINE, "build/config.h", "source/complete.c"),
    "git": Project(GIT_PART, "build/git-compat-util.h", "build/date.c"),
    "zeromq": Project(ZEROMQ_PART, "source/src/precompiled.hpp", "source/src/options.cpp"),
    "leveldb": Project(
        LEVELDB_PART, "source/include/leveldb/export.h", "source/table/block.cc"
    ),
    "jansson": Project(JANSSON, JANSSON_HEADER, "source/src/load.c"),
    "bzip2": Project(BZIP2, "build/bzlib.h", "build/bzlib.c"),
    "libyaml": Project(LIBYAML, "source/include/yaml.h", "source/src/parser.c"),
    "libpng": Project(LIBPNG, "build/pngconf.h", "build/pngread.c"),
    "re2": Project(RE2_PART, "build/re2/stringpiece.h", "build/re2/nfa.cc"),
    "libevent": Project(LIBEVENT, "build/include/event2/event-config.h", "source/evutil.c"),
    "c-ares": Project(C_ARES, "source/src/lib/ares_setup.h", "source/src/lib/ares_init.c"),
    "yaml-cpp": Project(YAML_CPP_PART, "source/include/yaml-cpp/dll.h", "source/src/binary.cpp"),
    "mujs": Project(MUJS_PART, "build/jsi.h", "build/jsarray.c"),
    "cmark": Project(CMARK, "source/src/cmark.h", "source/src/inlines.c"),
    "muparser": Project(
        MUPARSER_PART, "source/include/muParserDef.h", "source/src/muParserBytecode.cpp"
    ),
    "pcre2": Project(PCRE2, "build/config.h", "source/src/pcre2_study.c"),
    "libarchive": Project(LIBARCHIVE_PART, LIBARCHIVE_HEADER, "source/libarchive/archive_match.c"),
    "double-conversion": Project(
        DOUBLE_CONVERSION, "source/double-conversion/utils.h", "source/double-conversion/strtod.cc"
    ),
}
# No rule or margin may be chosen with these in view. The rest are for that.
HELD_OUT = ("pcre2", "libarchive", "double-conversion")
