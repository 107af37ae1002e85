/* A pause, as from Ctrl-Z to fg, says nothing about a build, so no analysis gets to see one. */
#pragma once

#include "recording/model/recording.h"

/* Cuts the pauses out of every time, run.wall_ns included, takes what the host did meanwhile out of
 * the samples, and sets Recording.paused_ns. */
void pauses_remove(Recording *recording);
