/* `buildstat [OPTION...] -- COMMAND...` */
#pragma once

/* Ends as the command did, or returns the exit status if the command was never run. */
int record_build(int argc, char **argv);
