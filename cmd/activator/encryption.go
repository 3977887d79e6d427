package main

import (
	"context"
	"crypto/tls"
	"net"
	"strconv"

	"k8s.io/apimachinery/pkg/types"
	netapi "knative.dev/networking/pkg/apis/networking"
	"knative.dev/pkg/network"
	knativetls "knative.dev/pkg/network/tls"
	"knative.dev/serving/pkg/activator/certificate"
	"knative.dev/serving/pkg/activator/handler"
	"knative.dev/serving/pkg/networking"

	"github.com/swell/swell/collector"
)

// encryption is system-internal-tls, with Knative's cache of certificates, which follows their rotation.
type encryption struct {
	dialer network.DialTLSContextFunc
}

// start needs running informers, and must come before the first dial. It returns the server's settings.
func (e *encryption) start(ctx context.Context) (*tls.Config, error) {
	certificates, err := certificate.NewCertCache(ctx)
	if err != nil {
		return nil, err
	}
	config, err := knativetls.DefaultConfigFromEnv("ACTIVATOR_")
	if err != nil {
		return nil, err
	}
	config.GetCertificate, config.NextProtos = certificates.GetCertificate, []string{"h2", "http/1.1"}
	e.dialer = certificates.TLSContext()
	return config, nil
}

// dial accepts only a certificate for the revision's namespace.
func (e *encryption) dial(ctx context.Context, revision collector.Key, address string, service bool) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port := networking.BackendHTTPSPort
	if service {
		port = netapi.ServiceHTTPSPort
	}
	return e.dialer(handler.WithRevisionAndID(ctx, nil, types.NamespacedName(revision)), "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
}
