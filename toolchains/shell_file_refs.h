/* Picks the file names out of a command that nothing else is known about, or a shell's script.
 * It is no shell parser: a word that is wrongly taken for a file just matches no other. */
#pragma once

#include <glib.h>

typedef enum {
    FILE_REF_NAMED,     /* read, or perhaps written */
    FILE_REF_WRITTEN,   /* after > or -o, or by cp, mv, touch and the like */
    FILE_REF_DIRECTORY, /* after cd: the names that follow are relative to it */
} FileRef;

typedef void FileRefVisitor(void *data, FileRef ref, const char *path);

/* It cuts the words up as it goes. */
void shell_file_refs_visit(char **argv, FileRefVisitor *visit, void *data);

/* Adds new copies of the first few of each kind, without devices and the system's programs. They
 * are absolute, or relative to where the command starts. `named` may be null. */
void shell_file_refs_list(char *const *argv, GPtrArray *written, GPtrArray *named);

/* Whether the program makes its last operand out of the others. */
bool copies_files(const char *program);
/* Whether the program may put a new file in the place of one that was there. */
bool replaces_files(const char *program);
/* Unless a shell redirects it. */
bool writes_no_file(const char *program);
