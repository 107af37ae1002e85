"""With memory.oom.group, as Kubernetes sets it, an OOM kill takes buildstat too."""

import pytest

GROUP = """
pod=/sys/fs/cgroup/pod$$; mkdir $pod full; mount -t tmpfs tmpfs full
echo 200M >$pod/memory.max; echo 0 >$pod/memory.swap.max; echo 1 >$pod/memory.oom.group
sh -c 'echo $$ >$0/cgroup.procs; exec "$@"' $pod {user} \
    buildstat -q -o build.buildstat -- sh -c 'known burn 1000; {fill}' || true
while grep -q . $pod/cgroup.procs; do sleep 0.1; done
umount full; rmdir $pod; report
"""


@pytest.mark.parametrize("user", ["", "setpriv --reuid 1000 --regid 1000 --clear-groups"])
@pytest.mark.parametrize(
    "fill, cause", [("known touch 300", "known"), ("head -c 300M /dev/zero >full/a", "/full")]
)
def test_the_recording_that_is_left_blames_memory(on, user, fill, cause):
    (report,) = on("root", bpf=False).reports(GROUP.format(user=user, fill=fill))
    assert not report["complete"]
    assert report["verdict"]["bound"] == "memory"
    assert cause in next(each["text"] for each in report["findings"] if each["id"] == "memory_peak")
