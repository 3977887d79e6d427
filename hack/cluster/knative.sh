#!/usr/bin/env bash
# Builds stock Knative Serving from its module and installs it. Runs under enter.sh.
# It leaves the manifests in $STATE/serving-core.yaml and serving-hpa.yaml, which are also the way back from Swell.
set -euo pipefail
. "$(dirname "$0")/lib.sh"
. "$REPO/third_party/versions.env"
cd "$SCRIPTS"
core=$(module_dir knative.dev/serving)/config/core

# A module has no symbolic links, so what Serving links to comes from the modules that own it.
kubectl apply -f "$core/100-namespace.yaml" -f "$core/300-resources" -f "$STATE/ingress.yaml" \
  -f "$(module_dir knative.dev/networking)/config" -f "$(module_dir knative.dev/caching)/config" >/dev/null
retry 60 kubectl wait --for=condition=Established crd --all
touch "$STATE/crds-ready"

# The stock components demand a newer Kubernetes than this cluster has. The variable that lowers their minimum goes into the
# manifests, so that kubectl apply removes it when Swell's Deployments take their place. Every container has SYSTEM_NAMESPACE.
resolve() {
  ko resolve --base-import-paths --sbom none --recursive -f "$1" 2>>"$STATE/log/ko.log" |
    sed -E "s/^( *)- name: SYSTEM_NAMESPACE$/\1- {name: KUBERNETES_MIN_VERSION, value: v$KUBERNETES_VERSION}\n&/"
}
resolve "$core" >"$STATE/serving-core.yaml"
resolve "$core/../hpa-autoscaling" >"$STATE/serving-hpa.yaml"
kubectl apply -f "$STATE/serving-core.yaml" -f "$STATE/serving-hpa.yaml" >/dev/null
kubectl -n knative-serving wait --for=condition=Available deployment --all --timeout=180s >/dev/null

# The webhook is Available before its Service can be reached, so these may fail at first.
configure() { retry 60 kubectl -n knative-serving patch configmap "$1" --type merge -p "{\"data\": {\"$2\": \"$3\"}}"; }
retry 60 kubectl apply --dry-run=server -f "$STATE/admission-probe.yaml"
configure config-network ingress-class "$INGRESS_CLASS"
configure config-domain example.com ""
# The controller's pod cannot reach the node's loopback.
configure config-deployment registries-skipping-tag-resolving "$KO_DOCKER_REPO"
