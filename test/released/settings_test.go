package released

import (
	"go/ast"
	"go/types"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/kelseyhightower/envconfig"

	"github.com/swell/swell/config/settings"
)

var (
	codeSpan     = regexp.MustCompile("`([^`]+)`")
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
)

func TestTheReleasedSettingsAreUnchanged(t *testing.T) {
	t.Parallel()
	requireReleased(t, "settings", append(keyItems(), variableItems(t)...))
}

// keyItems lists each spelling of each key of the settings table, and its default if that is a fixed value.
func keyItems() (items []string) {
	for row := range strings.Lines(settings.Reference()) {
		cells := strings.Split(row, "|")
		if len(cells) < 4 || cells[0] != "" {
			continue
		}
		initial := strings.TrimSpace(cells[3])
		for kind, cell := range map[string]string{"annotation autoscaling.knative.dev/": cells[1], "config-autoscaler key ": cells[2]} {
			for _, spelling := range codeSpan.FindAllStringSubmatch(cell, -1) {
				items = append(items, kind+spelling[1])
				if value := codeSpan.FindStringSubmatch(initial); value != nil && value[0] == initial {
					items = append(items, "default of the "+kind+spelling[1]+": "+value[1])
				}
			}
		}
	}
	return items
}

// variableItems lists the names that are given to a function with "env" in its name, such as os.Getenv,
// and the variables that envconfig reads into a struct.
func variableItems(t *testing.T) (items []string) {
	eachNode(t, func(p sourcePackage, call *ast.CallExpr) {
		function := types.ExprString(call.Fun)
		var names []string
		for _, argument := range call.Args {
			if name, _ := p.text(argument); variableName.MatchString(name) && strings.Contains(strings.ToLower(function), "env") {
				names = append(names, name)
			}
		}
		if function == "envconfig.Process" || function == "envconfig.MustProcess" {
			prefix, _ := p.text(call.Args[0])
			names = envconfigNames(t, prefix, p.info.TypeOf(call.Args[1]))
		}
		for _, name := range names {
			if strings.HasSuffix(name, "_") { // A library reads variables with this prefix.
				name += "*"
			}
			items = append(items, "environment variable "+name)
		}
	})
	return items
}

// envconfigNames asks envconfig itself, with a struct that has the same field names and tags as the target.
func envconfigNames(t *testing.T, prefix string, target types.Type) []string {
	var like []reflect.StructField
	if fields, ok := dereference(target).Underlying().(*types.Struct); ok {
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				like = append(like, reflect.StructField{Name: field.Name(), Tag: reflect.StructTag(fields.Tag(i)), Type: reflect.TypeFor[string]()})
			}
		}
	}
	var names strings.Builder
	check(t, envconfig.Usagef(prefix, reflect.New(reflect.StructOf(like)).Interface(), &names, "{{range .}}{{usage_key .}} {{end}}"))
	return strings.Fields(names.String())
}
