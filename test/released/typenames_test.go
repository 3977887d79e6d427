package released

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"
	"testing"
)

// typeNames maps where a type is declared to the name by which users know it.
// A type that moves to another package, and leaves an alias behind, keeps its name.
type typeNames map[string]string

func declaredAt(o types.Object) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	return shortPath(o.Pkg()) + "." + o.Name()
}

// exportedObjects returns the exported names of all importable packages.
func exportedObjects(t *testing.T) (objects []types.Object) {
	for _, p := range source(t) {
		for _, name := range p.Scope().Names() {
			if o := p.Scope().Lookup(name); o.Exported() && importable(p.Package) {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

func newTypeNames(t *testing.T) typeNames {
	released, names := releasedItems(t, "go"), typeNames{}
	// Of several names for one type, the one that was released first counts.
	age := func(name string) int {
		if i := slices.IndexFunc(released, func(item string) bool { return strings.HasPrefix(item, "type "+name+": ") }); i >= 0 {
			return i
		}
		return len(released)
	}
	for _, o := range exportedObjects(t) {
		named, isNamed := types.Unalias(o.Type()).(*types.Named)
		if _, isType := o.(*types.TypeName); !isType || !isNamed || !isOurs(named) {
			continue
		}
		if at, name := declaredAt(named.Obj()), declaredAt(o); names[at] == "" || age(name) < age(names[at]) {
			names[at] = name
		}
	}
	return names
}

func isOurs(t *types.Named) bool {
	return t.Obj().Pkg() != nil && strings.HasPrefix(t.Obj().Pkg().Path(), module)
}

// of writes a type without the names of parameters, which no caller depends on.
func (n typeNames) of(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		name := cmp.Or(n[declaredAt(t.Obj())], declaredAt(t.Obj()))
		if t.TypeArgs().Len() > 0 {
			name += "[" + n.list(slices.Collect(t.TypeArgs().Types())) + "]"
		}
		return name
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Pointer:
		return "*" + n.of(t.Elem())
	case *types.Slice:
		return "[]" + n.of(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), n.of(t.Elem()))
	case *types.Map:
		return "map[" + n.of(t.Key()) + "]" + n.of(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + n.of(t.Elem())
	case *types.Signature:
		return n.signature(t)
	case *types.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name()+" "+n.of(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		if !t.IsMethodSet() {
			return t.String()
		}
		// All methods are one item, since one more breaks those who implement the interface.
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+strings.TrimPrefix(n.of(method.Type()), "func"))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		return t.String()
	}
}

func (n typeNames) list(all []types.Type) string {
	var words []string
	for _, t := range all {
		words = append(words, n.of(t))
	}
	return strings.Join(words, ", ")
}

func (n typeNames) typeParameters(parameters *types.TypeParamList) string {
	if parameters.Len() == 0 {
		return ""
	}
	var constraints []types.Type
	for parameter := range parameters.TypeParams() {
		constraints = append(constraints, parameter.Constraint())
	}
	return "[" + n.list(constraints) + "]"
}

func (n typeNames) signature(s *types.Signature) string {
	tuple := func(variables *types.Tuple) (words []string) {
		for v := range variables.Variables() {
			words = append(words, n.of(v.Type()))
		}
		return words
	}
	parameters := tuple(s.Params())
	if last := len(parameters) - 1; s.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	text := "func" + n.typeParameters(s.TypeParams()) + "(" + strings.Join(parameters, ", ") + ")"
	if s.Results().Len() > 0 {
		text += " (" + strings.Join(tuple(s.Results()), ", ") + ")"
	}
	return text
}

// dereference returns what a pointer points to, and any other type itself.
func dereference(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}
