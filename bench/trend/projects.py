"""The projects whose histories are recorded, each with its common header and one source."""

from checkouts import Project, part_of
from workloads import (
    BZIP2, DELETE_OBJECTS, DOUBLE_CONVERSION, GIT, JANSSON, JANSSON_HEADER, LEVELDB, LIBARCHIVE,
    LIBARCHIVE_HEADER, LIBARCHIVE_OBJECT, LIBIBERTY, LIBPNG, LIBUV, LIBUV_OBJECT, LIBXML2, LIBYAML,
    PCRE2, RE2, READLINE, SourcePackage, Workload,
)

LUA = Workload(
    "lua",
    SourcePackage("lua5.4"),
    configure='cp "$SOURCE"/src/*.[ch] .; '
    "echo '#define DEB_HOST_MULTIARCH \"\"' >lua5.4-deb-multiarch.h",
    build="make -s",
    clean=DELETE_OBJECTS,
    inputs=(),
)
LUA_PART = part_of(
    LUA, "{}.o", "lapi lauxlib lcode ldebug ldo ldump lfunc lgc llex lmem lobject lparser ltable"
)
LIBIBERTY_PART = part_of(
    LIBIBERTY,
    "{}.o",
    "argv dyn-string fibheap hashtab md5 objalloc obstack partition pex-common sort splay-tree",
)
LIBUV_PART = part_of(
    LIBUV, LIBUV_OBJECT, "inet timer fs-poll unix/async unix/core unix/loop unix/pipe unix/tcp"
)
LIBXML2_PART = part_of(LIBXML2, "{}.lo", "list dict buf entities threads")
READLINE_PART = part_of(
    READLINE, "{}.o", "history input kill macro search terminal tilde undo util"
)
GIT_PART = part_of(GIT, "{}.o", "color ident mailmap quote tag url")
JANSSON_PART = part_of(
    JANSSON, "CMakeFiles/jansson.dir/src/{}.c.o", "dump error hashtable pack_unpack strconv value"
)
BZIP2_PART = part_of(BZIP2, "{}.o", "blocksort bzlib crctable huffman randtable")
LEVELDB_PART = part_of(
    LEVELDB, "CMakeFiles/leveldb.dir/util/{}.cc.o", "bloom coding comparator status"
)
LIBYAML_PART = part_of(
    LIBYAML, "CMakeFiles/yaml.dir/src/{}.c.o", "api dumper emitter loader parser reader writer"
)
LIBPNG_PART = part_of(
    LIBPNG, "{}.o", "png pngerror pngget pngmem pngpread pngset pngtrans pngwrite pngwtran"
)
RE2_PART = part_of(RE2, "obj/re2/{}.o", "bitstate mimics_pcre stringpiece")
PCRE2_PART = part_of(
    PCRE2,
    "CMakeFiles/pcre2-8-static.dir/src/pcre2_{}.c.o",
    "auto_possess context convert extuni newline pattern_info script_run study substring xclass",
)
LIBARCHIVE_PART = part_of(
    LIBARCHIVE, LIBARCHIVE_OBJECT, "acl entry match options pathmatch rb read util write"
)
DOUBLE_CONVERSION_PART = part_of(
    DOUBLE_CONVERSION,
    "CMakeFiles/double-conversion.dir/double-conversion/{}.cc.o",
    "bignum bignum-dtoa double-to-string fast-dtoa fixed-dtoa strtod",
)

PROJECTS = {
    "libiberty": Project(LIBIBERTY_PART, "source/include/ansidecl.h", "source/libiberty/hashtab.c"),
    "lua": Project(LUA_PART, "build/lprefix.h", "build/ltable.c"),
    "libuv": Project(LIBUV_PART, "source/include/uv.h", "source/src/unix/core.c"),
    "libxml2": Project(LIBXML2_PART, "source/include/libxml/xmlexports.h", "source/list.c"),
    "readline": Project(READLINE_PART, "build/config.h", "source/kill.c"),
    "git": Project(GIT_PART, "build/git-compat-util.h", "build/quote.c"),
    "jansson": Project(JANSSON_PART, JANSSON_HEADER, "source/src/dump.c"),
    "bzip2": Project(BZIP2_PART, "build/bzlib.h", "build/huffman.c"),
    "leveldb": Project(LEVELDB_PART, "source/include/leveldb/export.h", "source/util/status.cc"),
    "libyaml": Project(LIBYAML_PART, "source/include/yaml.h", "source/src/loader.c"),
    "libpng": Project(LIBPNG_PART, "build/pngconf.h", "build/pngset.c"),
    "re2": Project(RE2_PART, "build/re2/stringpiece.h", "build/re2/bitstate.cc"),
    "pcre2": Project(PCRE2_PART, "build/config.h", "source/src/pcre2_substring.c"),
    "libarchive": Project(LIBARCHIVE_PART, LIBARCHIVE_HEADER, "source/libarchive/archive_util.c"),
    "double-conversion": Project(
        DOUBLE_CONVERSION_PART,
        "source/double-conversion/utils.h",
        "source/double-conversion/strtod.cc",
    ),
}
# No rule or margin may be chosen with these in view. The rest are for that.
HELD_OUT = ("pcre2", "libarchive", "double-conversion")
