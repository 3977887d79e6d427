#!/usr/bin/env bash
# knative-tests.sh TEST... runs Knative's own end-to-end tests, unchanged, from its module. Runs under enter.sh.
set -euo pipefail
. "$(dirname "$0")/lib.sh"
[ $# != 0 ] || fail "usage: knative-tests.sh TEST..."
cd "$SCRIPTS"

go test -c -vet=off -tags e2e -o "$STATE/knative.test" knative.dev/serving/test/e2e
mapfile -t images < <(go list tool | grep /test_images/)
ko build --base-import-paths --sbom none --tags e2e "${images[@]}" >"$STATE/log/ko-tests.log" 2>&1 ||
  fail "ko failed. See $STATE/log/ko-tests.log."
config=$(module_dir knative.dev/serving)/test/config
kubectl apply -f "$config/cluster-resources.yaml" -f "$config/test-resources.yaml" >/dev/null

log=$STATE/log/knative-tests.log
cd "$STATE"
SYSTEM_NAMESPACE=knative-serving GATEWAY_OVERRIDE=public GATEWAY_NAMESPACE_OVERRIDE=traefik \
  ./knative.test -test.v -test.run "^($(IFS='|' && echo "$*"))\$" -test.parallel 3 -test.timeout 15m \
  -kubeconfig "$KUBECONFIG" -dockerrepo "$KO_DOCKER_REPO" -tag e2e -resolvabledomain=false -disable-logstream \
  -ingressendpoint "$NODE_IP" -ingress-class "$INGRESS_CLASS" -spooftimeout 90s >"$log" 2>&1 || true
for name; do
  grep "^--- PASS: $name " "$log" || fail "$(tail -n 60 "$log")" "Knative's $name did not pass. See $log."
done
