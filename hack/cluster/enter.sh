#!/usr/bin/env bash
# enter.sh [COMMAND...] runs a command, or a shell, inside the cluster's network, with kubectl and ko set up.
set -eu
. "$(dirname "$0")/lib.sh"
pid=$(node_pid) || fail "The cluster is down. Run hack/cluster/up.sh."
KNATIVE=$(cat "$STATE/knative-release")
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
export KUBECONFIG=$STATE/kubeconfig KUBECACHEDIR=$STATE/kube-cache TMPDIR=$STATE/tmp GOPROXY=off \
  KO_DOCKER_REPO=localhost:5000 KO_DEFAULTBASEIMAGE=localhost:5000/base:latest KOCACHE=$SWELL_CLUSTER_DIR/ko \
  INGRESS=$NODE_IP:80
exec nsenter --target "$pid" --net --mount --pid --uts --wdns="$PWD" "${@:-bash}"
