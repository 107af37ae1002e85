/* Loads a config from text, by way of a temporary file. */
#pragma once

#include "cli/config.h"

/* A `length` of -1 stands for all of the text. */
Config *config_from_text(const char *text, gssize length, GError **error);
