#!/usr/bin/env bash
# Builds the release KNATIVE of stock Knative Serving from its module and installs it. Runs under enter.sh.
# It leaves the manifests in $STATE/serving-core.yaml and serving-hpa.yaml, which are also the way back from Swell.
set -euo pipefail
. "$(dirname "$0")/lib.sh"
. "$REPO/third_party/versions.env"
cd "$KNATIVE_MODULE"
read -r version source < <(go list -m -f '{{.Version}} {{.Dir}}' knative.dev/serving)
cp -r --no-preserve=mode "$source/config" "$STATE/serving-config"
core=$STATE/serving-config/core

# A module has no symbolic links, so what Serving links to comes from the modules that own it.
kubectl apply -f "$core/100-namespace.yaml" -f "$core/300-resources" -f "$STATE/ingress.yaml" \
  -f "$(module_dir knative.dev/networking)/config" -f "$(module_dir knative.dev/caching)/config" >/dev/null
retry 60 kubectl wait --for=condition=Established crd --all
touch "$STATE/crds-ready"

edit_manifests() { find "$core" "$core/../hpa-autoscaling" -name '*.yaml' -exec sed -E -i "$1" {} +; }
# A release's manifests carry its number, where the module's say "devel".
edit_manifests "s|(app.kubernetes.io/version:) devel$|\\1 \"$KNATIVE.${version##*.}\"|"
# The stock components demand a newer Kubernetes than this cluster has. The variable that lowers their minimum goes into the
# manifests, so that kubectl apply removes it when Swell's Deployments take their place. Every container has SYSTEM_NAMESPACE.
edit_manifests "s|^( *)- name: SYSTEM_NAMESPACE$|\\1- {name: KUBERNETES_MIN_VERSION, value: v$KUBERNETES_VERSION}\\n&|"
# The controller is always 1.21's. See knative-1.24/go.mod.
controller=$(cd "$SCRIPTS" && ko build --base-import-paths --sbom none knative.dev/serving/cmd/controller 2>"$STATE/log/ko.log")
edit_manifests "s|ko://knative.dev/serving/cmd/controller$|$controller|"

resolve() { ko resolve --base-import-paths --sbom none --recursive -f "$1" 2>>"$STATE/log/ko.log"; }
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
