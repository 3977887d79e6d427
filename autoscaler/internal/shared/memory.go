// Package shared is what the reconcilers of both classes need: settings, warnings, and a memory for each revision.
package shared

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Memories holds a T for each PodAutoscaler. The zero value is empty.
type Memories[T any] struct {
	mu    sync.Mutex
	byKey map[types.NamespacedName]owned[T]
}

type owned[T any] struct {
	uid    types.UID
	memory *T
}

// Of returns a new memory for a revision that is not the one known under its name.
func (m *Memories[T]) Of(key types.NamespacedName, uid types.UID) *T {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey == nil {
		m.byKey = map[types.NamespacedName]owned[T]{}
	}
	if known, found := m.byKey[key]; !found || known.uid != uid {
		m.byKey[key] = owned[T]{uid, new(T)}
	}
	return m.byKey[key].memory
}

// Find returns nil unless both the name and the UID are known.
func (m *Memories[T]) Find(key types.NamespacedName, uid types.UID) *T {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.byKey[key]; known.uid == uid {
		return known.memory
	}
	return nil
}

// All returns every memory, in no order.
func (m *Memories[T]) All() []*T {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := make([]*T, 0, len(m.byKey))
	for _, known := range m.byKey {
		all = append(all, known.memory)
	}
	return all
}

// Forget drops a revision's memory.
func (m *Memories[T]) Forget(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byKey, key)
}
