#!/bin/sh
# Serves machine.py on the second serial line: runs each job that it names, and answers with the
# exit status. The jobs and their output are files in a shared folder.
export PATH=/opt/bin:/usr/bin:/usr/sbin LANG=C.UTF-8
exec 3<>/dev/ttyS1
stty raw -echo <&3
echo ready >&3
while read -r job <&3; do
    sh "/jobs/$job" </dev/null >>"/jobs/$job.out" 2>>"/jobs/$job.err" 3>&-
    echo $? >&3
done
