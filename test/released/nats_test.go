package released

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/collector/bus"
	"github.com/swell/swell/test/wait"
)

func TestTheReleasedNATSSubjectsAndMessagesAreUnchanged(t *testing.T) {
	t.Parallel()
	items := subjectItems(t)
	for user, permissions := range bus.Permissions() {
		for verb, permission := range map[string]*server.SubjectPermission{"publish on": permissions.Publish, "subscribe to": permissions.Subscribe} {
			for _, subject := range permission.Allow {
				items = append(items, fmt.Sprintf("the %s may %s %s", user, verb, subject))
			}
		}
	}
	protoregistry.GlobalFiles.RangeFiles(func(file protoreflect.FileDescriptor) bool {
		if strings.HasPrefix(string(file.Package()), "swell.") {
			items = append(items, messageItems(file.Messages(), file.Enums())...)
		}
		return true
	})
	requireReleased(t, "nats", items)
}

// subjectItems sends one message of each kind through a real server, and lists the subjects on which they arrive.
func subjectItems(t *testing.T) (items []string) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true})
	check(t, err)
	s.Start()
	defer s.Shutdown()
	wait.For(t, "NATS is ready", func() bool { return s.ReadyForConnections(time.Second) })

	tap, err := nats.Connect(s.ClientURL())
	check(t, err)
	defer tap.Close()
	messages := make(chan *nats.Msg, 64)
	_, err = tap.ChanSubscribe(">", messages)
	check(t, err)
	check(t, tap.Flush())
	arrives := func(what string) {
		subject := wait.Receive(t, what+" on any subject", messages).Subject
		if what == "answers" { // The last token is new for each survey.
			subject = subject[:strings.LastIndex(subject, ".")] + ".*"
		}
		items = append(items, "subject of "+what+": "+subject)
	}

	b, err := bus.Connect(bus.Options{URL: s.ClientURL(), Logger: zap.NewNop().Sugar()})
	check(t, err)
	defer b.Close()
	wait.For(t, "the bus is connected", b.Connected)
	key := collector.Key{Namespace: "shop", Name: "hello-00001"}

	b.PublishLoad(collector.Batch{Source: "activator", Kind: collector.Activator, Epoch: 1, Sequence: 1})
	arrives("load reports")
	b.PublishLead(collector.Lead{Lease: "lease", Leases: 1})
	arrives("leads")
	announce, err := b.ShareClaims(t.Context(), func(collector.Claims) {})
	check(t, err)
	announce(collector.Claims{Key: key, Source: "192.0.2.1"})
	arrives("claims")
	check(t, b.AnswerSurveys(func(collector.Survey) collector.Occupancy { return collector.Occupancy{} }))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	b.Survey(ctx, collector.Survey{Key: key}, 1)
	arrives("surveys")
	arrives("answers")
	return items
}

// messageItems lists the number and the type of each field, and the number of each value of an enum.
func messageItems(messages protoreflect.MessageDescriptors, enums protoreflect.EnumDescriptors) (items []string) {
	for i := range enums.Len() {
		values := enums.Get(i).Values()
		for j := range values.Len() {
			items = append(items, fmt.Sprintf("value %s: number %d", values.Get(j).FullName(), values.Get(j).Number()))
		}
	}
	for i := range messages.Len() {
		message := messages.Get(i)
		for j := range message.Fields().Len() {
			field := message.Fields().Get(j)
			kind := field.Kind().String()
			if field.Message() != nil {
				kind = string(field.Message().FullName())
			}
			items = append(items, fmt.Sprintf("field %s: number %d, %s %s", field.FullName(), field.Number(), field.Cardinality(), kind))
		}
		items = append(items, messageItems(message.Messages(), message.Enums())...)
	}
	return items
}
