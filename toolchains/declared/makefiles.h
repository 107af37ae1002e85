/* What can be told from the text of makefiles, without evaluating them. */
#pragma once

#include "toolchains/declared/driver.h"

#define SERIAL_TARGET ".NOTPARALLEL"

/* Whether one that the make reads is sure to have that target, without prerequisites. What is
 * inside a conditional does not count, nor a file whose name takes more than plain variables. */
bool makefiles_are_serial(const Driver *driver);
