package released

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// privateJSON names the packages whose JSON is no interface: that of a page which ships in the same binary, and protobuf's tags.
var privateJSON = []string{"dashboard", "live", "report", "wire"}

// The fields of an exported type are listed under its name. Those of the other types, which are the command line's
// outputs and the behavior setting, are listed by their paths alone, so that such a type may be renamed or moved.
func TestTheReleasedJSONFieldsAreUnchanged(t *testing.T) {
	t.Parallel()
	fields := jsonFields{names: newTypeNames(t)}
	exported := map[types.Type]bool{}
	for _, o := range exportedObjects(t) {
		if object, ok := o.Type().Underlying().(*types.Struct); ok && hasJSONTags(object) {
			if _, isType := o.(*types.TypeName); isType {
				exported[object] = true
				fields.addObject(declaredAt(o)+" ", object)
			}
		}
	}
	eachNode(t, func(p sourcePackage, node *ast.StructType) {
		if object, ok := p.info.TypeOf(node).(*types.Struct); ok && hasJSONTags(object) && !exported[object] && !slices.Contains(privateJSON, p.Name()) {
			fields.addObject("", object)
		}
	})
	requireReleased(t, "json", fields.items)
}

func hasJSONTags(object *types.Struct) bool {
	for i := range object.NumFields() {
		if reflect.StructTag(object.Tag(i)).Get("json") != "" {
			return true
		}
	}
	return false
}

type jsonFields struct {
	names typeNames
	items []string
	// open holds the objects that are being listed, since one may contain itself.
	open []*types.Struct
}

// addObject lists the fields that encoding/json gives a struct, and those of the objects in it.
// The fields of an outer struct, named in hidden, hide those of the same name.
func (j *jsonFields) addObject(path string, object *types.Struct, hidden ...string) {
	if slices.Contains(j.open, object) {
		return
	}
	j.open = append(j.open, object)
	defer func() { j.open = j.open[:len(j.open)-1] }()
	var embeds []*types.Struct
	for i := range object.NumFields() {
		field := object.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(object.Tag(i)).Get("json"), ",")
		if embedded, ok := dereference(field.Type()).Underlying().(*types.Struct); ok && field.Embedded() && name == "" {
			embeds = append(embeds, embedded)
		} else if name = cmp.Or(name, field.Name()); field.Exported() && name != "-" && !slices.Contains(hidden, name) {
			hidden = append(slices.Clip(hidden), name)
			description := j.describe(path+name, field.Type())
			if strings.Contains(options, "omit") {
				description += ", optional"
			}
			j.items = append(j.items, path+name+": "+description)
		}
	}
	for _, embedded := range embeds {
		j.addObject(path, embedded, hidden...)
	}
}

// describe returns the JSON type of a value, and lists its fields if it has any.
func (j *jsonFields) describe(path string, t types.Type) string {
	t = dereference(t)
	for _, method := range []string{"MarshalJSON", "MarshalText"} {
		if found, _, _ := types.LookupFieldOrMethod(t, true, nil, method); found != nil {
			return j.names.of(t)
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		j.addObject(path+".", t)
		return "object"
	case *types.Slice:
		return "array of " + j.describe(path+"[]", t.Elem())
	case *types.Array:
		return "array of " + j.describe(path+"[]", t.Elem())
	case *types.Map:
		return "map of " + j.describe(path+".*", t.Elem())
	case *types.Basic:
		switch {
		case t.Info()&types.IsInteger != 0:
			return "integer"
		case t.Info()&types.IsFloat != 0:
			return "number"
		}
	}
	return j.names.of(t.Underlying())
}
