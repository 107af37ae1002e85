/* What is known of a program by its name. */
#pragma once

/* Whether `program`, a name or a path, is a compiler, assembler, linker or archiver, or a cache in
 * front of one. */
bool is_toolchain_program(const char *program);

/* Whether it is a shell, a build tool or a part of a toolchain: those start most of a build's
 * processes, and never call ptrace. */
bool never_traces(const char *program);

/* Whether it runs a script that can call any C function. */
bool is_interpreter(const char *program);
