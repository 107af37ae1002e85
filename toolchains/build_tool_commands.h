/* The command lines of build systems: where they work, and what they were asked for. */
#pragma once

#include "toolchains/parsed_command.h"

CommandParser parse_make, parse_ninja, parse_cmake, parse_meson, parse_subcommand, parse_libtool;
