// Package released checks that whatever a release offered is still there, unchanged.
//
// Each list in testdata has one released item on a line, in the order in which they were released.
// Each kind of item has a file here that lists the present ones. An item that is new passes.
package released

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var add = flag.Bool("add", false, "at a release, append the present items to the lists in testdata; no item is ever dropped")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listPath(list string) string { return filepath.Join("testdata", list+".txt") }

func releasedItems(t *testing.T, list string) []string {
	t.Helper()
	text, err := os.ReadFile(listPath(list))
	check(t, err)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

// requireReleased fails for each item of the list that is not among the present ones.
func requireReleased(t *testing.T, list string, present []string) {
	t.Helper()
	released := releasedItems(t, list)
	added := without(present, released)
	for _, item := range without(released, present) {
		// What follows a colon describes an item, so a new item with the same words before it is the changed one.
		name, _, _ := strings.Cut(item, ": ")
		if i := slices.IndexFunc(added, func(other string) bool { return strings.HasPrefix(other, name+": ") }); i >= 0 {
			t.Errorf("a released item has changed:\n  was %s\n  is  %s", item, added[i])
		} else {
			t.Errorf("a released item is gone: %s", item)
		}
	}
	if *add && !t.Failed() {
		check(t, os.WriteFile(listPath(list), []byte(strings.Join(append(released, added...), "\n")+"\n"), 0o644))
	} else if len(released) == 0 {
		t.Errorf("%s is empty", listPath(list))
	}
}

// without returns the items that are not among the others, sorted and each once.
func without(items, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(items))), func(item string) bool {
		_, found := slices.BinarySearch(others, item)
		return found
	})
}
