/* Capture through eBPF, which stops nothing: has the programs attached, and runs the tracker. */
#pragma once

/* Where buildstat-bpf belongs: beside buildstat. It may not exist. */
char *bpf_helper_path(void);
