/* An #include line, and the short text that stands for it in a recording. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum : uint8_t {
    INCLUDED_ALWAYS,   /* an include guard is no condition */
    INCLUDED_MAYBE,    /* under a condition */
    INCLUDED_UNLIKELY, /* only on another system, or in a library's debugging mode */
} IncludeCondition;

/* An #include, #include_next or #import. */
typedef struct {
    const char *name; /* not NUL-terminated; empty where a macro gives it */
    size_t name_length;
    bool is_angled;
    bool is_next;
    bool follows_define; /* or an #undef, so the file may be configuring what it includes */
    IncludeCondition condition;
    int standard; /* the year of the oldest C++ that its conditions allow, or 0 */
} IncludeLine;

/* As recordings store it: `<a.h>` or `"a.h"`, after "?" for maybe or "!" for unlikely, then any
 * year, then "+" for #include_next, then "#" if it follows a #define. */
void include_line_append(GString *text, const IncludeLine *line);
/* Takes any text. The name points into it. */
IncludeLine include_line_parse(const char *text);
