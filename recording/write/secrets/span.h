/* A part of a longer text. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *start;
    const char *end;
} Span;

static inline Span span_of(const char *text)
{
    return (Span){text, text + strlen(text)};
}

static inline size_t span_length(Span span)
{
    return (size_t)(span.end - span.start);
}

static inline bool span_contains(Span span, const char *text)
{
    return memmem(span.start, span_length(span), text, strlen(text)) != nullptr;
}

static inline bool span_starts_with(Span span, const char *text)
{
    return span_length(span) >= strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

/* Where the span stops being made of the given characters. */
static inline const char *span_skip(Span span, const char *characters)
{
    while (span.start < span.end && strchr(characters, *span.start) != nullptr)
        span.start++;
    return span.start;
}

/* Whether it is one of `words`, which end with a null, in any case. */
static inline bool span_is_among(Span span, const char *const *words)
{
    size_t length = span_length(span);
    for (; *words != nullptr; words++) {
        if (strlen(*words) == length && g_ascii_strncasecmp(span.start, *words, length) == 0)
            return true;
    }
    return false;
}
