package kpa

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/config/settings"
)

// memory is what the reconciler keeps of a revision between reconciles, which never overlap.
type memory struct {
	uid         types.UID
	annotations settings.Annotations
	// written is our last write, under the generation that it replaced.
	written *scale
	// warned holds the warnings that still apply and have had their Event.
	warned []warning
	probe  probeState
}

type memories struct {
	mu    sync.Mutex
	byKey map[collector.Key]*memory
}

// of returns a new memory for a revision that is not the one known under its name.
func (m *memories) of(key collector.Key, uid types.UID) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey == nil {
		m.byKey = map[collector.Key]*memory{}
	}
	if known := m.byKey[key]; known == nil || known.uid != uid {
		m.byKey[key] = &memory{uid: uid}
	}
	return m.byKey[key]
}

func (m *memories) forget(key collector.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byKey, key)
}
