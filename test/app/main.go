// Command app is the service of the end-to-end tests. It answers after ?ms=N milliseconds.
package main

import (
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"
)

func main() {
	server := &http.Server{
		Addr:              ":" + cmp.Or(os.Getenv("PORT"), "8080"),
		Handler:           http.HandlerFunc(answer),
		ReadHeaderTimeout: time.Minute,
	}
	log.Fatal(server.ListenAndServe())
}

// answer names the revision, and says whether the request came through an activator.
func answer(w http.ResponseWriter, r *http.Request) {
	ms, _ := strconv.Atoi(r.URL.Query().Get("ms"))
	time.Sleep(time.Duration(ms) * time.Millisecond)
	w.Header().Set("Revision", os.Getenv("K_REVISION"))
	w.Header().Set("Via-Activator", strconv.FormatBool(r.Header.Get("K-Proxy-Request") != ""))
	_, _ = fmt.Fprintln(w, "ok")
}
