package explain_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/swell/swell/autoscaler/explain"
)

// Only a caller who knows the PodAutoscaler's UID gets an answer.
func ExampleRoutes() {
	hello := explain.Claim{Namespace: "shop", Name: "hello-00001", UID: "7f3a"}
	routes := explain.Routes(func(claim explain.Claim, _ bool) (explain.Revision, bool) {
		return explain.Revision{Replicas: 3}, claim == hello
	})
	for _, uid := range []string{"7f3a", "guess"} {
		request, response := httptest.NewRequest(http.MethodGet, explain.Path+"shop/hello-00001", nil), httptest.NewRecorder()
		request.Header.Set(explain.UIDHeader, uid)
		routes.ServeHTTP(response, request)
		fmt.Println(uid, response.Code)
	}
	// Output:
	// 7f3a 200
	// guess 404
}
