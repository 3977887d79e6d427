package bus

import (
	"context"

	"github.com/swell/swell/collector"
)

const (
	claimsSubject = "swell.v1.claims"
	surveySubject = "swell.v1.survey"
	// answersPrefix and one more token name the inbox of a survey.
	answersPrefix = "swell.v1.answers"
	// claimsBacklog has room for one message of each revision that is likely to be busy at once.
	claimsBacklog = 4096
)

// ShareClaims calls receive with every activator's claims, this one's too, in the order in which the server
// got them. Until ctx ends, announce sends this one's. It never blocks, and reports false if it cannot send.
func (b *Bus) ShareClaims(ctx context.Context, receive func(collector.Claims)) (announce func(collector.Claims) bool, err error) {
	outbox := make(chan collector.Claims, claimsBacklog)
	go func() {
		for {
			select {
			case claims := <-outbox:
				b.send(claimsSubject, claims)
			case <-ctx.Done():
				return
			}
		}
	}()
	return func(claims collector.Claims) bool {
		if !b.Connected() {
			return false
		}
		select {
		case outbox <- claims:
			return true
		default:
			return false
		}
	}, listen(b, claimsSubject, collector.DecodeClaims, func(claims collector.Claims, _ string) { receive(claims) })
}

// AnswerSurveys calls answer in a goroutine of its own for each survey, and sends what it returns unless that is nil.
func (b *Bus) AnswerSurveys(answer func(collector.Survey) collector.Occupancy) error {
	return listen(b, surveySubject, collector.DecodeSurvey, func(survey collector.Survey, reply string) {
		go func() {
			if occupancy := answer(survey); occupancy != nil && reply != "" {
				b.send(reply, occupancy)
			}
		}()
	})
}

// Survey sums the answers until it has the expected number, or ctx ends. It returns nil if none came.
func (b *Bus) Survey(ctx context.Context, survey collector.Survey, expected int) collector.Occupancy {
	c := b.current.Load()
	if !c.isUp() {
		return nil
	}
	message, err := survey.Encode()
	if err != nil {
		b.logSendError(err)
		return nil
	}
	answers, err := c.conn.SubscribeSync(c.conn.NewInbox())
	if err != nil {
		b.logSendError(err)
		return nil
	}
	defer func() { b.logSendError(answers.Unsubscribe()) }()
	b.logSendError(b.publishOn(c, surveySubject, answers.Subject, message))

	var sum collector.Occupancy
	for range expected {
		answer, err := answers.NextMsgWithContext(ctx)
		if err != nil {
			break
		}
		occupancy, err := collector.DecodeOccupancy(answer.Data)
		if b.dropped(err) {
			continue
		}
		if sum == nil {
			sum = collector.Occupancy{}
		}
		for ip, running := range occupancy {
			sum[ip] += running
		}
	}
	return sum
}
