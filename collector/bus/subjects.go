package bus

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// defaultPrefix starts every subject, unless the key prefixKey gives another.
	defaultPrefix = "swell"
	prefixKey     = "subject-prefix"
	maxPrefix     = 128
)

var literalTokens = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

// subjectMap maps each default subject to the one that a connection uses. The zero value keeps the defaults.
type subjectMap map[string]string

// withPrefix returns the subjects under a prefix. It refuses text that NATS would read as a wildcard, as a system subject, or as the end of a subject.
func withPrefix(prefix string) (subjectMap, error) {
	if prefix == "" {
		return nil, nil
	}
	if len(prefix) > maxPrefix || !literalTokens.MatchString(prefix) {
		return nil, fmt.Errorf(`%s: must be words of ASCII letters, digits, "-" and "_" with dots between, such as swell.east, in at most %d characters`, prefixKey, maxPrefix)
	}
	r := subjectMap{}
	for _, subject := range []string{loadSubject, leadSubject, claimsSubject, surveySubject, answersPrefix} {
		r[subject] = prefix + strings.TrimPrefix(subject, defaultPrefix)
	}
	return r, nil
}

// of returns the subject to use for a default one. It leaves any other as it is: the reply subject of a survey has its prefix already.
func (r subjectMap) of(subject string) string {
	if renamed, ok := r[subject]; ok {
		return renamed
	}
	return subject
}
