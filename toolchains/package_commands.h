/* The command lines of Rust's and Go's tools, which build a package at a time. */
#pragma once

#include "toolchains/parsed_command.h"

CommandParser parse_rustc, parse_build_script, parse_go_tool;
