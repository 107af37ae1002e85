/* libproc2 gives each thread that reads processes some buffers, and has no way to free them. */
#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

#define TOLERATING_PROCPS_LEAK(call) \
    ({                               \
        __lsan_disable();            \
        auto result_ = (call);       \
        __lsan_enable();             \
        result_;                     \
    })
#else
#define TOLERATING_PROCPS_LEAK(call) (call)
#endif
