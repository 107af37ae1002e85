/* What a piece of text looks like, apart from any name. */
#pragma once

#include "recording/write/secrets/names.h"

/* No token is shorter, and most words of most commands are. */
enum { MIN_TOKEN_LENGTH = 8 };

/* The characters of names, paths and tokens. Any other character separates them. */
static inline bool is_token_character(char c)
{
    static const bool IS_TOKEN_CHARACTER[256] = {
        ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true,
        ['_'] = true,         ['-'] = true,         ['.'] = true,
        ['/'] = true,         ['+'] = true,         ['~'] = true};
    return IS_TOKEN_CHARACTER[(unsigned char)c];
}

/* Such as "1", "off" or "3,4". */
bool looks_like_setting(Span text);
bool looks_like_file_name(Span text);
/* A file's name is a path too. */
bool looks_like_path(Span text);
/* Only lower-case letters, or only digits, and so short that it turns up by chance. */
bool looks_like_word(Span text);
/* As sed takes it, with any delimiter: s/old/new/g. */
bool looks_like_substitution(Span text);
/* Only hex digits, or a UUID. */
bool looks_like_hash(Span text);

/* For a run of token characters. */
bool looks_like_token(Span text, Hint hint);
/* For a whole value, which may hold any character. */
bool looks_like_password(Span text, Hint hint);
