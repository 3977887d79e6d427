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
	http1, http2 podDialer
}

// start loads the certificates and returns the server's TLS settings. It needs running informers, and must come before the first dial.
func (e *encryption) start(ctx context.Context) (*tls.Config, error) {
	certificates, err := certificate.NewCertCache(ctx)
	if err != nil {
		return nil, err
	}
	// A cache has one list of protocols to offer, so HTTP/2 needs its own.
	forHTTP2, err := certificate.NewCertCache(ctx)
	if err != nil {
		return nil, err
	}
	forHTTP2.TLSConf.NextProtos = []string{"h2"}
	config, err := knativetls.DefaultConfigFromEnv("ACTIVATOR_")
	if err != nil {
		return nil, err
	}
	config.GetCertificate, config.NextProtos = certificates.GetCertificate, []string{"h2", "http/1.1"}
	e.http1.dialTLS, e.http2.dialTLS = certificates.TLSContext(), forHTTP2.TLSContext()
	return config, nil
}

// podDialer connects to the encrypted port of a pod or of its Service.
type podDialer struct {
	dialTLS network.DialTLSContextFunc
}

// dial accepts only a certificate for the revision's namespace.
func (d *podDialer) dial(ctx context.Context, revision collector.Key, address string, service bool) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port := networking.BackendHTTPSPort
	if service {
		port = netapi.ServiceHTTPSPort
	}
	return d.dialTLS(handler.WithRevisionAndID(ctx, nil, types.NamespacedName(revision)), "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
}
