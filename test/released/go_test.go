package released

import (
	"go/constant"
	"go/types"
	"testing"
)

func TestTheReleasedGoNamesAreUnchanged(t *testing.T) {
	t.Parallel()
	names := newTypeNames(t)
	var items []string
	for _, o := range exportedObjects(t) {
		name, description := declaredAt(o), names.of(o.Type())
		switch o := o.(type) {
		case *types.Const:
			// Strings travel in requests and Events. Numbers are limits and positions in lists, which may change.
			if o.Val().Kind() == constant.String {
				description += " = " + o.Val().ExactString()
			}
			items = append(items, "const "+name+": "+description)
		case *types.Var:
			items = append(items, "var "+name+": "+description)
		case *types.Func:
			items = append(items, "func "+name+": "+description)
		case *types.TypeName:
			items = append(items, typeItems(names, name, types.Unalias(o.Type()))...)
		}
	}
	requireReleased(t, "go", items)
}

// typeItems lists a type, its exported fields and its methods.
func typeItems(names typeNames, name string, t types.Type) []string {
	description := names.of(t.Underlying())
	if _, isStruct := t.Underlying().(*types.Struct); isStruct {
		description = "struct"
	}
	if named, ok := t.(*types.Named); ok {
		description = names.typeParameters(named.TypeParams()) + description
	}
	items := []string{"type " + name + ": " + description}
	for _, field := range fieldNames(t, map[types.Type]bool{}) {
		// The lookup settles which of several fields with one name a user reaches.
		if found, _, _ := types.LookupFieldOrMethod(t, true, nil, field); found != nil {
			items = append(items, "field "+name+"."+field+": "+names.of(found.Type()))
		}
	}
	if types.IsInterface(t) {
		return items
	}
	for receiver, methods := range map[string]types.Type{name: t, "(*" + name + ")": types.NewPointer(t)} {
		for method := range types.NewMethodSet(methods).Methods() {
			if method.Obj().Exported() {
				items = append(items, "method "+receiver+"."+method.Obj().Name()+": "+names.of(method.Type()))
			}
		}
	}
	return items
}

// fieldNames returns the exported fields of a struct and of the structs that it embeds.
func fieldNames(t types.Type, seen map[types.Type]bool) (names []string) {
	t = dereference(t)
	fields, isStruct := t.Underlying().(*types.Struct)
	if !isStruct || seen[t] {
		return nil
	}
	seen[t] = true
	for field := range fields.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = append(names, fieldNames(field.Type(), seen)...)
		}
	}
	return names
}
