package activator

import (
	"path"
	"slices"
	"strings"
)

// Ignores reports whether the path matches IgnoredPaths, so that a request for it does not count as load.
func (r *Revision) Ignores(requested string) bool {
	return slices.ContainsFunc(r.IgnoredPaths, func(ignored string) bool {
		stem, isPrefix := strings.CutSuffix(ignored, "*")
		if !isPrefix {
			return requested == ignored
		}
		// The app may take /debug/../work for /work.
		return strings.HasPrefix(requested, stem) && strings.HasPrefix(path.Clean(requested)+"/", stem)
	})
}
