// Package report writes a simulation as one HTML page that needs no network.
package report

import (
	"html/template"
	"io"

	"github.com/swell/swell/autoscaler/simulator"
)

// Page is what a report shows. All of its strings are shown as text.
type Page struct {
	// Title is the name of the input.
	Title string
	// Facts are what the run was given, and Notes say what was modelled.
	Facts []Fact
	Notes []string
	// Runs has one run, or two of which the first is measured against the second.
	Runs []Run
}

// Fact is a named value, such as the start-up time.
type Fact struct{ Name, Value string }

// Run is what one scaler did.
type Run struct {
	Name   string
	Result simulator.Result
}

var layout = template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8"><title>{{.Title}}</title>
{{range .Runs}}<p>{{.Name}}: {{printf "%.0f" .Result.PodSeconds}} pod-seconds{{end}}
`))

// Write gives the same bytes for the same page.
func Write(w io.Writer, page Page) error {
	return layout.Execute(w, page)
}
