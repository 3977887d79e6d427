package explain

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

const (
	// SummariesPath answers each valid claim with a Revision that has no stages, settings or changes.
	SummariesPath = "/v1/summaries"
	// ClaimsHeader holds the claims as NAMESPACE/NAME/UID, separated by commas.
	ClaimsHeader = "Swell-Revisions"
	// MostClaims is the most claims that one request may have.
	MostClaims = 50
)

// Claim names a revision, and shows by its PodAutoscaler's UID that whoever asks may read that.
type Claim struct {
	Namespace, Name, UID string
}

func (c Claim) String() string { return c.Namespace + "/" + c.Name + "/" + c.UID }

// Routes serves Path and SummariesPath. Unless detailed is set, find should leave out the stages, settings and changes.
func Routes(find func(claim Claim, detailed bool) (Revision, bool)) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Path+"{namespace}/{name}", func(w http.ResponseWriter, r *http.Request) {
		if revision, found := find(Claim{r.PathValue("namespace"), r.PathValue("name"), r.Header.Get(UIDHeader)}, true); found {
			answer(w, revision)
			return
		}
		// A wrong UID gets the same answer, and so does not learn that the name exists.
		http.Error(w, "the autoscaler does not know this revision", http.StatusNotFound)
	})
	mux.Handle("GET "+SummariesPath, ForEachClaim(func(claim Claim) (Revision, bool) { return find(claim, false) }))
	return mux
}

// ForEachClaim answers with a JSON array of what is found for a request's claims.
func ForEachClaim[T any](find func(Claim) (T, bool)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := strings.Join(r.Header.Values(ClaimsHeader), ",")
		if strings.Count(header, ",") >= MostClaims {
			http.Error(w, fmt.Sprintf("%s names over %d revisions, which is the limit", ClaimsHeader, MostClaims), http.StatusBadRequest)
			return
		}
		all := []T{}
		for text := range strings.FieldsFuncSeq(header, func(r rune) bool { return r == ',' || r == ' ' }) {
			parts := strings.Split(text, "/")
			if len(parts) != 3 {
				http.Error(w, fmt.Sprintf("%s has %.64q: want NAMESPACE/NAME/UID", ClaimsHeader, text), http.StatusBadRequest)
				return
			}
			if one, found := find(Claim{parts[0], parts[1], parts[2]}); found {
				all = append(all, one)
			}
		}
		answer(w, all)
	}
}

func answer[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // It fails only if the client has left.
}
