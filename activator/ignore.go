package activator

import (
	"path"
	"slices"
	"strings"
)

const (
	errPaused  = refusal("the revision is paused at zero pods")
	errIgnored = refusal("the revision has no pod ready, and ignore-paths lets this request start none")
)

// Ignores reports whether a request for the path is no load.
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

// hopeless returns why no pod will come for a request, or "" if one may.
func (p *pool) hopeless(e *exchange) refusal {
	switch revision := p.revision.Load(); {
	case p.closed:
		return errRemoved
	case revision.Paused:
		return errPaused
	case e.ignored && len(p.usable) == 0 && len(revision.Pods.Ready) == 0:
		return errIgnored
	}
	return ""
}

// refuseHopeless ends the waits that a change of the revision has made pointless.
func (p *pool) refuseHopeless() {
	for place := p.waiting.Front(); place != nil; {
		e := waiter(place)
		place = place.Next()
		if why := p.hopeless(e); why != "" {
			p.refuse(e, why)
		}
	}
}
