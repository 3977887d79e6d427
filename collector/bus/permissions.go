package bus

import "github.com/nats-io/nats-server/v2/server"

// Permissions returns what the user of each component may do, by the component's name.
//
// Answers to surveys have a subject of their own, instead of using NATS' permission to reply. That permission covers any
// reply subject that a user is sent, and an activator receives its own claims, so it could grant itself any subject.
func Permissions() map[string]*server.Permissions {
	const answers = answersPrefix + ".*"
	only := func(subjects ...string) *server.SubjectPermission { return &server.SubjectPermission{Allow: subjects} }
	return map[string]*server.Permissions{
		"autoscaler": {Publish: only(leadSubject, surveySubject), Subscribe: only(loadSubject, answers)},
		"activator":  {Publish: only(loadSubject, claimsSubject, answers), Subscribe: only(leadSubject, claimsSubject, surveySubject)},
		"collector":  {Publish: only(loadSubject, answers), Subscribe: only(surveySubject)},
	}
}
