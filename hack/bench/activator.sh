#!/usr/bin/env bash
# Measures both activators as processes beside the test cluster, first with Knative's defaults and then with metrics on.
# hack/e2e.sh runs it inside that cluster, with APP_IMAGE set.
set -euo pipefail
. "$(dirname "$0")/../cluster/lib.sh"
cd "$REPO"
out=$REPO/out/bench namespace=bench-$$
mkdir -p "$out"
go build -o "$out/swell" ./cmd/activator
go build -o "$out/measure" ./hack/bench/activator
go -C "$SCRIPTS" build -o "$out/knative" knative.dev/serving/cmd/activator

kubectl create namespace "$namespace"
# A change to config-observability itself would restart the pod.
kubectl -n knative-serving create configmap bench-observability --from-literal metrics-protocol=prometheus
trap 'kubectl -n knative-serving delete configmap bench-observability; kubectl delete namespace "$namespace" --wait=false' EXIT

# No autoscaler serves this class, so "cold" never has a pod, and "warm" only the stand-in that the benchmark runs.
for name in warm cold; do
  kubectl -n "$namespace" apply -f - 2>/dev/null <<END
{"apiVersion": "serving.knative.dev/v1", "kind": "Configuration", "metadata": {"name": "$name"}, "spec": {"template": {
  "metadata": {"annotations": {"autoscaling.knative.dev/class": "none.example.com"}}, "spec": {"containers": [{"image": "$APP_IMAGE"}]}}}}
END
  retry 60 kubectl -n "$namespace" wait --for=condition=Available deployment/$name-00001-deployment
done
port=18012
kubectl -n "$namespace" apply -f - 2>/dev/null <<END
{"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "warm-00001-private", "labels": {"networking.internal.knative.dev/serviceType": "Private",
  "serving.knative.dev/revision": "warm-00001", "serving.knative.dev/revisionUID": "any"}},
 "subsets": [{"addresses": [{"ip": "$NODE_IP"}], "ports": [{"name": "http", "port": $port}]}]}
END

# The high priority keeps the cluster's own work out of the latencies.
measure() { nice -n -20 taskset --cpu-list 0 "$out/measure" -swell "$out/swell" -knative "$out/knative" -namespace "$namespace" -pod "$NODE_IP:$port" -rounds "${ROUNDS:-5}" -output "$out/$1"; }
echo "With Knative's defaults:"
measure activator.json
echo "With metrics on:"
CONFIG_OBSERVABILITY_NAME=bench-observability measure activator-metrics.json
