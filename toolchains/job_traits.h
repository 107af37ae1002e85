/* What a command says about whether it can be made to wait. */
#pragma once

typedef struct {
    bool is_build_tool; /* it starts jobs in slots */
    bool is_driver;     /* it is one, or a shell or a wrapper that names one */
    bool is_toolchain;  /* all that it starts is part of its own work */
    bool is_shell;
    bool is_utility; /* it is mostly small and soon over */
    bool has_timer;  /* it may give up on what it starts */
    bool runs_tests;
    bool may_start_daemon;
} JobTraits;

JobTraits job_traits(char *const *argv);

/* Whether it runs tests, or one of its goals does, or its script or program is named like a test.
 */
bool may_run_tests(char *const *argv);
