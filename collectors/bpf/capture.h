/* Capture through eBPF, which stops nothing: has the programs attached, and runs the tracker. */
#pragma once

/* May follow the pid in the helper's arguments. */
#define HELPER_NO_FILES "--no-files"

/* Where buildstat-bpf belongs: beside buildstat. It may not exist. */
char *bpf_helper_path(void);
