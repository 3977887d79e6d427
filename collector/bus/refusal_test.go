package bus

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/swell/swell/collector"
	"github.com/swell/swell/test/wait"
)

// An activator reports over Knative's socket exactly while its bus is not led.
func TestWhileNATSRefusesLoadReportsTheBusIsNotLed(t *testing.T) {
	for user, deny := range map[string]func(*server.Permissions){
		"activator":  func(p *server.Permissions) { p.Publish.Deny = []string{loadSubject} },
		"autoscaler": func(p *server.Permissions) { p.Subscribe.Deny = []string{loadSubject} },
	} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			options := func(refuse bool) *server.Options {
				o := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true}
				for name, permissions := range Permissions() {
					if refuse && name == user {
						deny(permissions)
					}
					o.Users = append(o.Users, &server.User{Username: name, Password: "right", Permissions: permissions})
				}
				return o
			}
			s := start(t, options(true))
			login := func(name string) *Bus {
				b, _ := open(t, map[string]string{"url": s.ClientURL(), "username": name, "password": "right"})
				wait.For(t, "the client connects", b.Connected)
				return b
			}
			activator, autoscaler := login("activator"), login("autoscaler")
			led, err := activator.WatchLeads()
			check(t, err)
			batches := make(chan collector.Batch, 1)
			check(t, autoscaler.SubscribeLoad(func(b collector.Batch) {
				select {
				case batches <- b:
				default:
				}
			}, func(error) {}))
			isLed := func() bool {
				autoscaler.PublishLead(collector.Lead{Lease: "only", Leases: 1})
				activator.PublishLoad(batch(1, 1))
				time.Sleep(20 * time.Millisecond)
				return led(time.Now())
			}
			expectTheSocket := func() {
				t.Helper()
				wait.For(t, "the activator turns to the socket", func() bool { return !isLed() })
				for range 20 {
					if isLed() {
						t.Fatal("led while no report can arrive")
					}
				}
			}

			wait.For(t, "the refusal arrives", func() bool {
				activator.PublishLoad(batch(1, 1))
				return !activator.Connected() || !autoscaler.Connected()
			})
			expectTheSocket()
			check(t, s.ReloadOptions(options(false)))
			wait.For(t, "the activator goes back to NATS", isLed)
			wait.For(t, "a report arrives", func() bool { return isLed() && len(batches) > 0 })
			check(t, s.ReloadOptions(options(true)))
			expectTheSocket()
		})
	}
}

func TestASlowLoginSucceeds(t *testing.T) {
	s := start(t, &server.Options{})
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = client.Close() }()
				time.Sleep(1500 * time.Millisecond)
				upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Addr().String())
				if err != nil {
					return
				}
				defer func() { _ = upstream.Close() }()
				go func() { _, _ = io.Copy(client, upstream) }()
				_, _ = io.Copy(upstream, client)
			}()
		}
	}()
	b, _ := open(t, map[string]string{"url": "nats://" + listener.Addr().String()})
	wait.For(t, "the client connects", b.Connected)
}
