package released

import (
	"go/ast"
	"go/types"
	"strings"
	"testing"
)

// A route is a pattern that is given to a ServeMux, or a path that a request's is compared with.
func TestTheReleasedHTTPRoutesAreUnchanged(t *testing.T) {
	t.Parallel()
	var items []string
	eachNode(t, func(p sourcePackage, call *ast.CallExpr) {
		method, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || method.Sel.Name != "Handle" && method.Sel.Name != "HandleFunc" || len(call.Args) != 2 {
			return
		}
		// Only the dashboard's own page uses the routes under /internal/.
		if pattern, isConstant := p.text(call.Args[0]); isConstant && !strings.Contains(pattern, "/internal/") {
			items = append(items, "route "+pattern)
		}
	})
	eachNode(t, func(p sourcePackage, comparison *ast.BinaryExpr) {
		if path, isConstant := p.text(comparison.Y); isConstant && strings.HasSuffix(types.ExprString(comparison.X), ".URL.Path") {
			items = append(items, "route "+path)
		}
	})
	requireReleased(t, "routes", items)
}
