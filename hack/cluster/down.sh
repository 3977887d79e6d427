#!/usr/bin/env bash
# Ends the cluster: its processes, network and mounts go with its first process. Logs stay until the next up.sh.
set -u
. "$(dirname "$0")/lib.sh"

remove_cgroup() { [ ! -d "$1" ] || find "$1" -depth -type d -exec rmdir {} +; }

if pid=$(node_pid); then
  kill -KILL "$pid"
  retry 30 test ! -e "/proc/$pid"
fi
[ -e "$STATE/cgroups" ] || exit 0
while read -r group; do
  [[ $group == /sys/fs/cgroup/*/swell-cluster-* ]] || continue
  retry 10 remove_cgroup "$group" || fail "Could not remove $group."
done <"$STATE/cgroups"
rm -f "$STATE/node.pid" "$STATE/cgroups"
