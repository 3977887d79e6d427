package main

import (
	"errors"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"github.com/swell/swell/collector/bus"
)

// serveNATS tells its parent the server's URL, and then its usage whenever it is asked.
func serveNATS() error {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true})
	if err != nil {
		return err
	}
	s.Start()
	defer s.Shutdown()
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("NATS is not ready after a minute")
	}
	if err := parent.tell(s.ClientURL()); err != nil {
		return err
	}
	for parent.in.Decode(&struct{}{}) == nil {
		used, err := ownUsage()
		if err := errors.Join(err, parent.tell(used)); err != nil {
			return err
		}
	}
	return nil
}

func connect(url, name string, lost func()) (*bus.Bus, error) {
	return bus.Connect(bus.Options{URL: url, Name: name, Credentials: func() (string, string) { return "", "" }, Logger: zap.NewNop().Sugar(), Lost: lost})
}
