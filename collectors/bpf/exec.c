#include "collectors/bpf/exec.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "collectors/proc/response_files.h"

/* Gives `found` back, or closes it. A mount belongs to one namespace, so its id tells that too. */
static Root keep_if_it_is(const ExecRoot *root, Root found)
{
    struct statx status;
    if (statx(found.directory, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) == 0 &&
        status.stx_mnt_id == root->identity.mount_id && status.stx_ino == root->identity.inode)
        return found;
    root_close(found);
    return (Root){-1, -1};
}

/* The very root that the process had, if it can be found. By now the process may have ended, or
 * changed its root. */
static Root open_root(const ExecRoot *root)
{
    if (root->identity.is_commands_first)
        return root_at("/");
    Root found = keep_if_it_is(root, root_of_process(root->pid));
    if (found.directory < 0)
        found = keep_if_it_is(root, root_of_process(root->parent_pid));
    if (found.directory < 0)
        found = keep_if_it_is(root, root_at(root->path));
    return found;
}

void exec_record(Recorder *recorder, RawExec exec, const ExecRoot *root)
{
    g_autoptr(GString) expanded = nullptr;
    if (names_response_files(&exec))
        read_response_files(&exec, open_root(root), expanded = g_string_new(nullptr));
    recorder_exec(recorder, &exec);
}
