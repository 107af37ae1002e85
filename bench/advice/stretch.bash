#!/bin/bash
# Runs a compiler, then sleeps until STRETCH_FACTOR times its CPU time has passed since it began.
# Queueing for a core comes out of the sleep, so each job seems to have a slow core of its own.
# Call it as `stretch PROGRAM ARGUMENT...`, or by a link that has the compiler's name and stands
# first in PATH.
#
# A factor of 0 saves each command's CPU time in STRETCH_TIMES. Later runs use the saved time, so a
# job is as long in all of them, whatever the host's speed.
start_us=${EPOCHREALTIME/./}
[[ ${0##*/} == stretch ]] || set -- "${0##*/}" "$@"
PATH=${PATH#"${0%/*}":}
[[ -n $STRETCH_FACTOR ]] || exec "$@"

factor=$STRETCH_FACTOR
# A linker that the compiler runs is part of this job.
unset STRETCH_FACTOR
TIMEFORMAT='%3U %3S'
{ cpu=$({ time "$@" >&8 2>&9 8>&- 9>&-; } 2>&1); } 8>&1 9>&2
status=$?
read -r user_ms system_ms <<<"${cpu//./}"
cpu_ms=$((10#$user_ms + 10#$system_ms))

# Go's work directory has a new name in each run.
command="$PWD $*"
[[ $command =~ go-build[0-9]+ ]] && command=${command//"${BASH_REMATCH[0]}"/}
saved=$STRETCH_TIMES/$(cksum <<<"$command")
if ((factor == 0)); then
    echo "$cpu_ms" >"$saved"
elif [[ -e $saved ]]; then
    read -r cpu_ms <"$saved"
fi

left_us=$((start_us + factor * cpu_ms * 1000 - ${EPOCHREALTIME/./}))
((left_us <= 0)) || sleep "${left_us}e-6"
exit "$status"
