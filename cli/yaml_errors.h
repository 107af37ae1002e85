/* Explains a syntax error in a YAML file, and how to fix it. */
#pragma once

#include <glib.h>
#include <yaml.h>

/* For a parser that has failed on `bytes`. Returns false. */
bool yaml_fail_to_parse(const yaml_parser_t *parser, const char *path, const GString *bytes,
                        GError **error);

/* What a web page or a word processor has left in unquoted text, or null. */
const char *yaml_pasting_fault(const char *text);
