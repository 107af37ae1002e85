#!/busybox sh
# shellcheck shell=dash disable=SC2154 # guest_cgroups and guest_swap_mib are kernel parameters
# The guest's first process: assembles the file systems, and hands over to the agent or systemd.
set -eu
/busybox mkdir -p /bin /guest
/busybox --install -s /bin
export PATH=/bin
mount -t devtmpfs devtmpfs /dev
modprobe -a virtio_pci virtio_blk crc32c_generic ext4 9pnet_virtio 9p
mount -t ext4 -o noinit_itable /dev/vda /guest
cd /guest

attach() { # TYPE SOURCE FOLDER [OPTIONS]
    mkdir -p "$3"
    mount -t "$1" -o "${4:-rw}" "$2" "$3"
}
borrow() { # TAG FOLDER CACHING
    attach 9p "$1" "$2" "trans=virtio,msize=262144,cache=$3"
}

mkdir -p root home/user tmp var/tmp var/lib/systemd/linger
chown -R 0:0 etc opt
chown 1000:1000 home/user
chmod 1777 tmp var/tmp
attach proc proc proc
attach sysfs sysfs sys
attach tmpfs tmpfs run mode=755
attach devtmpfs devtmpfs dev
attach devpts devpts dev/pts
attach tmpfs tmpfs dev/shm
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
borrow usr usr loose
borrow jobs jobs none
borrow share "./$(cat jobs/share)" mmap

if [ "$guest_swap_mib" != 0 ]; then
    fallocate -l "${guest_swap_mib}M" swap
    chmod 600 swap
    mkswap swap
    swapon swap
fi

case $guest_cgroups in
systemd)
    # Hide the chores of a real boot: they are slow, and one cleans /tmp, where the share may be.
    attach tmpfs tmpfs usr/lib/systemd/system/sysinit.target.wants
    attach tmpfs tmpfs usr/lib/systemd/system-generators
    # Where the host has it, it would start with the user's manager.
    ln -s /dev/null etc/systemd/system/systemd-oomd.service
    # The user's manager then starts once, and not at every login.
    touch var/lib/systemd/linger/user
    exec switch_root . /usr/lib/systemd/systemd --unit=agent.service
    ;;
v2)
    attach cgroup2 cgroup2 sys/fs/cgroup nsdelegate
    echo +cpu +cpuset +io +memory +pids >sys/fs/cgroup/cgroup.subtree_control
    ;;
v1)
    attach tmpfs tmpfs sys/fs/cgroup mode=755
    for controllers in cpu,cpuacct memory blkio; do
        attach cgroup cgroup "sys/fs/cgroup/$controllers" "$controllers"
    done
    ;;
esac
# The shell stays process 1, to reap orphans.
exec switch_root . /bin/sh -c '/opt/bin/agent.sh; exit'
