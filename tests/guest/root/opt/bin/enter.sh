#!/bin/sh
# enter.sh HOST COMMAND...: runs COMMAND as a build would be started on that kind of host.
set -eu
host=$1
shift
top=/sys/fs/cgroup

# join NAME: moves this shell into a cgroup, in every hierarchy.
join() {
    hierarchies=$top
    [ -e $top/cgroup.procs ] || hierarchies="$top/memory $top/cpu,cpuacct"
    for hierarchy in $hierarchies; do
        [ -d "$hierarchy/$1" ] || mkdir "$hierarchy/$1"
        echo $$ >"$hierarchy/$1/cgroup.procs"
    done
}

# Docker's default capabilities, as far as they matter here.
confine='setpriv --bounding-set -all,+chown,+dac_override,+fowner,+kill,+setgid,+setuid'

# The mounts inside each container are changed by a shell of its own.
# shellcheck disable=SC2016
case $host in
root | v1)
    join job
    HOME=/root exec "$@"
    ;;
user)
    join job
    HOME=/home/user exec setpriv --reuid 1000 --regid 1000 --clear-groups "$@"
    ;;
login)
    exec runuser -u user -- env PATH="$PATH" "$@"
    ;;
root-login)
    exec runuser -u root -- env PATH="$PATH" "$@"
    ;;
container)
    join container
    echo 50000 100000 >$top/container/cpu.max
    echo 200M >$top/container/memory.max
    HOME=/root exec unshare --cgroup --pid --fork --mount-proc sh -ec '
        umount $0; mount -t cgroup2 cgroup2 $0; mount -o remount,bind,ro $0
        '"$confine"' "$@"; exit' $top "$@"
    ;;
locked-container)
    exec "$0" container forbid ptrace,bpf,clone3 "$@"
    ;;
v1-container)
    # No cgroup namespace: each mount's root is the container's cgroup.
    join container
    echo 50000 >$top/cpu,cpuacct/container/cpu.cfs_quota_us
    echo 200M >$top/memory/container/memory.limit_in_bytes
    HOME=/root exec unshare --pid --fork --mount-proc sh -ec '
        for point in $0/memory $0/cpu,cpuacct; do mount --bind -o ro $point/container $point; done
        '"$confine"' "$@"; exit' $top "$@"
    ;;
esac
