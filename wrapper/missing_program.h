/* make looks a program up before it forks, so no process shows that one is missing. */
#pragma once

/* New text such as "CC=gcc-99": a setting among the command's words or in the environment that
 * names a program which does not exist. Or null. */
char *missing_program_find(char *const *argv);
