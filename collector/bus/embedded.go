package bus

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Embedded is a NATS server inside this process. It opens no port, so it needs no credentials.
type Embedded struct {
	server *server.Server
}

// StartEmbedded returns a server that is ready for clients.
func StartEmbedded() (*Embedded, error) {
	s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true})
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	s.Start()
	if !s.ReadyForConnections(10 * time.Second) {
		s.Shutdown()
		return nil, errors.New("start NATS: not ready after 10s")
	}
	return &Embedded{server: s}, nil
}

// Connect returns a bus on this server.
func (e *Embedded) Connect(o Options) (*Bus, error) {
	b := New(o)
	return b, b.connectTo(&destination{options: []nats.Option{nats.InProcessServer(e.server)}})
}

// Close stops the server.
func (e *Embedded) Close() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
}
