#!/usr/bin/env bash
# Writes a release to out/release, or to OUT. See docs/install.md.
set -euo pipefail
cd "$(dirname "$0")/.."
fail() { echo "$1" >&2; exit 1; }
export CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false"

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
[[ $version =~ ^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$ ]] || fail "VERSION is \"$version\": want what an image's tag may be, such as v1.2.0."
[[ -z ${KO_DOCKER_REPO:-} ]] || command -v ko >/dev/null || fail "KO_DOCKER_REPO is set, so make release needs ko on PATH."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/release"

# licences FOLDER copies those of Go and of each module that the command line links.
licences() {
  { echo "go $(go env GOROOT)"; go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/swell; } |
    sort -u | while read -r module dir; do
    mkdir -p "$1/$module"
    find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) ! -name '*.go' \
      -exec install -m 644 {} "$1/$module" \;
  done
}

archive() {
  local -x GOOS=${1%/*} GOARCH=${1#*/}
  local name=swell-$version-$GOOS-$GOARCH link
  go build -ldflags "-s -w -X main.version=$version" -o "$work/$name/swell" ./cmd/swell
  for link in kubectl-swell kubectl_complete-swell kn-swell; do ln -s swell "$work/$name/$link"; done
  cp LICENSE "$work/$name"
  licences "$work/$name/third_party"
  COPYFILE_DISABLE=1 tar -C "$work" -czf "$work/release/$name.tar.gz" "$name"
}

# A label's value has at most 63 characters, and ends in a letter or a digit.
label=$(echo "swell-${version:0:57}" | sed 's/[_.-]*$//')

# manifest NAME KO-ARGUMENT...
manifest() {
  ko resolve --platform "${IMAGE_PLATFORMS:-linux/amd64,linux/arm64}" --tags "$version" "${@:2}" |
    sed "s|app.kubernetes.io/version: swell-devel|app.kubernetes.io/version: $label|" >"$work/release/$1.yaml"
}

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do archive "$platform"; done
if [ -n "${KO_DOCKER_REPO:-}" ]; then
  manifest swell -f config/
  manifest swell-ha -f config/ -f config/ha/
  manifest swell-shadow -f config/shadow/
fi

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$work/release" && "${sum[@]}" swell* >checksums.txt)

out=${OUT:-out/release}
mkdir -p "$out"
rm -f "$out"/swell-*.tar.gz "$out"/swell{,-ha,-shadow}.yaml
for file in "$work"/release/*; do
  mv "$file" "$out"
  echo "$out/${file##*/}"
done
[ -n "${KO_DOCKER_REPO:-}" ] || echo "There is no swell.yaml: it names images, so set KO_DOCKER_REPO to a registry that ko may push them to." >&2
