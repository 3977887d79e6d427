package main

import (
	"runtime/debug"

	"github.com/swell/swell/cmd/swell/internal/preflight"
)

// version is set by the linker for a release.
var version string

func versionText() string {
	own := version
	if info, ok := debug.ReadBuildInfo(); own == "" && ok {
		own = info.Main.Version
	}
	if own == "" || own == "(devel)" {
		own = "devel"
	}
	return own + ", for Knative Serving " + preflight.Releases
}
