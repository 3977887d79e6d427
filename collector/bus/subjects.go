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

// renaming maps each default subject to the one that a connection uses. The zero value keeps the defaults.
type renaming map[string]string

// withPrefix refuses text that NATS would read as a wildcard, as one of its own subjects, or as the end of a subject.
func withPrefix(prefix string) (renaming, error) {
	if prefix == "" {
		return nil, nil
	}
	if len(prefix) > maxPrefix || !literalTokens.MatchString(prefix) {
		return nil, fmt.Errorf(`%s: must be words of ASCII letters, digits, "-" and "_" with dots between, such as swell.east, in at most %d characters`, prefixKey, maxPrefix)
	}
	r := renaming{}
	for _, subject := range []string{loadSubject, leadSubject, claimsSubject, surveySubject, answersPrefix} {
		r[subject] = prefix + strings.TrimPrefix(subject, defaultPrefix)
	}
	return r, nil
}

// of leaves other subjects as they are: the reply subject of a survey has its prefix already.
func (r renaming) of(subject string) string {
	if renamed, ok := r[subject]; ok {
		return renamed
	}
	return subject
}
