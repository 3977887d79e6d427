package bus

import (
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Permissions returns what the user of each component may do, by the component's name.
func Permissions() map[string]*server.Permissions {
	only := func(subjects ...string) *server.SubjectPermission { return &server.SubjectPermission{Allow: subjects} }
	answer := &server.ResponsePermission{MaxMsgs: 1, Expires: 5 * time.Second}
	return map[string]*server.Permissions{
		"autoscaler": {Publish: only(leadSubject, surveySubject), Subscribe: only(loadSubject, answersPrefix+".*")},
		"activator":  {Publish: only(loadSubject, claimsSubject), Subscribe: only(leadSubject, claimsSubject, surveySubject), Response: answer},
		"collector":  {Publish: only(loadSubject), Subscribe: only(surveySubject), Response: answer},
	}
}
