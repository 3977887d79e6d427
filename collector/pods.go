package collector

import (
	"errors"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/swell/swell/collector/internal/wire"
)

// Claims is what one activator tells the others of its use of a revision's pods.
type Claims struct {
	Key Key
	// Source is the activator's IP address.
	Source   string
	Sequence uint64
	// Busy says that the activator has requests, or had some since its last Claims.
	Busy bool
	// Waiting is how many requests wait for a slot, and Waited how long the oldest has.
	Waiting uint32
	Waited  time.Duration
	// Slots is how many slots the activator claims on each pod that it can reach, by host:port.
	Slots map[string]uint32
}

// Survey asks which of a revision's pods are busy.
type Survey struct {
	Key Key
	// Direct says that requests may bypass the activators, so that the collector is to answer too.
	Direct bool
	// Retire holds the IP addresses of pods that are to get no more requests.
	Retire []string
}

// Occupancy is the number of in-flight requests on each pod that has any, by IP address.
type Occupancy map[string]float64

// Encode returns the claims as a message.
func (c Claims) Encode() ([]byte, error) {
	return proto.Marshal(&wire.Claims{
		Namespace: c.Key.Namespace, Name: c.Key.Name, Source: c.Source, Sequence: c.Sequence,
		Busy: c.Busy, Waiting: c.Waiting, WaitedNanos: int64(c.Waited), Slots: c.Slots,
	})
}

// DecodeClaims reads one message.
func DecodeClaims(data []byte) (Claims, error) {
	var m wire.Claims
	if err := proto.Unmarshal(data, &m); err != nil {
		return Claims{}, fmt.Errorf("claims: %w", err)
	}
	c := Claims{Key{m.Namespace, m.Name}, m.Source, m.Sequence, m.Busy, m.Waiting, time.Duration(m.WaitedNanos), m.Slots}
	if err := errors.Join(c.Key.validate(), checkName("source", c.Source), checkNumber("waited_nanos", float64(c.Waited), math.MaxInt64)); err != nil {
		return Claims{}, fmt.Errorf("claims: %w", err)
	}
	return c, nil
}

// Encode returns the survey as a message.
func (s Survey) Encode() ([]byte, error) {
	return proto.Marshal(&wire.Survey{Namespace: s.Key.Namespace, Name: s.Key.Name, Direct: s.Direct, Retire: s.Retire})
}

// DecodeSurvey reads one message.
func DecodeSurvey(data []byte) (Survey, error) {
	var m wire.Survey
	if err := proto.Unmarshal(data, &m); err != nil {
		return Survey{}, fmt.Errorf("survey: %w", err)
	}
	s := Survey{Key{m.Namespace, m.Name}, m.Direct, m.Retire}
	if err := s.Key.validate(); err != nil {
		return Survey{}, fmt.Errorf("survey: %w", err)
	}
	return s, nil
}

// Encode returns the occupancy as a message.
func (o Occupancy) Encode() ([]byte, error) { return proto.Marshal(&wire.Occupancy{Running: o}) }

// DecodeOccupancy reads one message.
func DecodeOccupancy(data []byte) (Occupancy, error) {
	var m wire.Occupancy
	if err := proto.Unmarshal(data, &m); err != nil {
		return nil, fmt.Errorf("occupancy: %w", err)
	}
	for _, running := range m.Running {
		if err := checkNumber("running", running, maxLevel); err != nil {
			return nil, fmt.Errorf("occupancy: %w", err)
		}
	}
	return m.Running, nil
}
