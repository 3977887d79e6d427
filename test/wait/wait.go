// Package wait lets tests wait for conditions instead of for fixed times.
package wait

import (
	"context"
	"testing"
	"time"
)

// patience only bounds a test that fails, so it can be generous.
const patience = 30 * time.Second

// For polls until condition holds, and fails the test if it does not.
func For(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("waited %v for this: %s", patience, what)
		}
	}
}

// Receive returns the next value of a channel, and fails the test if none comes.
func Receive[T any](t testing.TB, what string, values <-chan T) T {
	t.Helper()
	select {
	case value := <-values:
		return value
	case <-time.After(patience):
		t.Fatalf("waited %v for this: %s", patience, what)
		panic("unreachable")
	}
}

// Context is for calls that block until their context ends. It ends with the test, or once the test has taken too long.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	return ctx
}
