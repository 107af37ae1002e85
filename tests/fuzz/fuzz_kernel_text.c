/* The text of /proc and cgroupfs. Where there are two files, a form feed parts them. */
#include <string.h>

#include "collectors/cgroups.h"
#include "collectors/kernel_text.h"
#include "collectors/waits/descriptors.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_assert_cmpint(kernel_number(text), >=, UNKNOWN);
    g_assert_cmpint(kernel_field(text, "VmHWM"), >=, UNKNOWN);
    g_assert_cmpint(kernel_field(text, "usage_usec"), >=, UNKNOWN);
    g_assert_cmpint(kernel_column(text, (int)(size % 64)), >=, UNKNOWN);
    int64_t offset = 0;
    fdinfo_parse_lock(text, &offset);
    g_assert_cmpint(offset, >=, UNKNOWN);

    const char *mounts = text + strcspn(text, "\f");
    g_autofree char *membership = g_strndup(text, (size_t)(mounts - text));
    Cgroup cgroups[HIERARCHY_COUNT] = {};
    /* A mount from outside the namespace is searched, and that would be this machine's files. */
    if (strstr(mounts, " /..") == nullptr)
        cgroups_parse(membership, mounts, cgroups);
    for (Hierarchy i = 0; i < HIERARCHY_COUNT; i++) {
        while (cgroups[i].directory != nullptr)
            cgroups[i] = cgroups_parent(cgroups[i]);
    }
    return 0;
}
