package bus

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"math/big"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/swell/swell/test/wait"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// selfSigned returns a certificate for loopback, good for both ends and as its own CA.
func selfSigned() (certificate, key string) {
	private := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))),
		encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

// issue returns the .creds file of a new user of the account, and its public key.
func issue(account nkeys.KeyPair) (creds, public string) {
	user := must(nkeys.CreateUser())
	claims := jwt.NewUserClaims(must(user.PublicKey()))
	return string(must(jwt.FormatUserConfig(must(claims.Encode(account)), must(user.Seed())))), claims.Subject
}

func start(t *testing.T, o *server.Options) *server.Server {
	o.Host, o.Port, o.NoSigs, o.NoLog = "127.0.0.1", cmp.Or(o.Port, server.RANDOM_PORT), true, true
	s := must(server.NewServer(o))
	s.Start()
	t.Cleanup(s.Shutdown)
	wait.For(t, "the server is ready", func() bool { return s.ReadyForConnections(time.Second) })
	return s
}

func use(b *Bus, keys map[string]string) error {
	data := map[string][]byte{}
	for key, value := range keys {
		data[key] = []byte(value)
	}
	access, err := ParseAccess(data)
	if err != nil {
		return err
	}
	return b.Use(access)
}

func open(t *testing.T, keys map[string]string) (*Bus, *observer.ObservedLogs) {
	core, logs := observer.New(zap.WarnLevel)
	b := New(Options{Logger: zap.New(core).Sugar()})
	t.Cleanup(b.Close)
	check(t, use(b, keys))
	return b, logs
}

func with(keys map[string]string, pairs ...string) map[string]string {
	keys = maps.Clone(keys)
	for i := 0; i < len(pairs); i += 2 {
		keys[pairs[i]] = pairs[i+1]
	}
	return keys
}

func TestAnOperatorsServerIsReachedWithCredsAndMutualTLS(t *testing.T) {
	operator, account := must(nkeys.CreateOperator()), must(nkeys.CreateAccount())
	resolver, accountKey := &server.MemAccResolver{}, must(account.PublicKey())
	check(t, resolver.Store(accountKey, must(jwt.NewAccountClaims(accountKey).Encode(operator))))
	trusted := must(jwt.DecodeOperatorClaims(must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator))))
	serverCertificate, serverKey := selfSigned()
	certificate, key := selfSigned()
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM([]byte(certificate))
	s := start(t, &server.Options{TrustedOperators: []*jwt.OperatorClaims{trusted}, AccountResolver: resolver, TLSTimeout: 10, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair([]byte(serverCertificate), []byte(serverKey)))},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: clients,
	}})
	creds, _ := issue(account)
	good := map[string]string{"url": s.ClientURL() + "\n", "creds": creds, "ca.crt": serverCertificate, "tls.crt": certificate, "tls.key": key}
	b, _ := open(t, good)
	wait.For(t, "the client connects", b.Connected)
	batches, _ := subscribe(t, b)

	foreign, _ := issue(must(nkeys.CreateAccount()))
	for what, keys := range map[string]map[string]string{
		"another account's user": with(good, "creds", foreign),
		"another CA":             with(good, "ca.crt", certificate),
		"no client certificate":  with(good, "tls.crt", "", "tls.key", ""),
		"a server without TLS":   with(good, "url", start(t, &server.Options{}).ClientURL()),
	} {
		refused, logs := open(t, keys)
		wait.For(t, "a warning about "+what, func() bool { return logs.FilterMessageSnippet("Cannot connect").Len() > 0 })
		if refused.Connected() {
			t.Errorf("connected with %s", what)
		}
		check(t, use(b, keys))
		b.PublishLoad(batch(1, 1))
		wait.Receive(t, "a batch over the old connection, in spite of "+what, batches)
	}

	next, user := issue(account)
	check(t, use(b, with(good, "creds", strings.ReplaceAll(next, "\n", " \r\n"))))
	wait.For(t, "only the new user is logged in", func() bool {
		connections := must(s.Connz(&server.ConnzOptions{Username: true})).Conns
		return len(connections) == 1 && connections[0].AuthorizedUser == user
	})
	b.PublishLoad(batch(2, 1))
	if got := wait.Receive(t, "a batch over the new connection", batches); got.Sequence != 2 {
		t.Errorf("got batch %d", got.Sequence)
	}
}

func TestASeedAloneLogsIn(t *testing.T) {
	user := must(nkeys.CreateUser())
	s := start(t, &server.Options{Nkeys: []*server.NkeyUser{{Nkey: must(user.PublicKey())}}})
	b, _ := open(t, map[string]string{"url": s.ClientURL(), "creds": string(must(user.Seed()))})
	wait.For(t, "the client connects", b.Connected)
}

func TestABadValueIsNamedButNotShown(t *testing.T) {
	account := must(nkeys.CreateAccount())
	first, _ := issue(account)
	second, _ := issue(account)
	const seedMark = "-----BEGIN USER NKEY"
	token, _, _ := strings.Cut(first, seedMark)
	_, otherSeed, _ := strings.Cut(second, seedMark)
	certificate, _ := selfSigned()
	_, otherKey := selfSigned()
	b := dial(t, serve(t, server.RANDOM_PORT).ClientURL())
	for _, c := range [][]string{
		{"url:", "url", ""}, {"url:", "url", "hidden:4222"}, {"url:", "url", "http://hidden"}, {"url:", "url", "nats://127.0.0.1:1,"},
		{"url:", "url", "nats://127.0.0.1:70000"}, {"url:", "url", "nats://me:hidden@127.0.0.1:1"},
		{"cred: unknown", "cred", "hidden"},
		{"username:", "password", "hidden"}, {"password:", "username", "hidden"},
		{"creds:", "creds", "hidden"}, {"creds:", "creds", string(must(account.Seed()))}, {"creds:", "creds", first, "password", "hidden"},
		{"creds:", "creds", token + seedMark + otherSeed},
		{"ca.crt:", "ca.crt", "hidden"}, {"tls.key:", "tls.crt", certificate}, {"tls.key:", "tls.crt", certificate, "tls.key", otherKey},
	} {
		err := use(b, with(map[string]string{"url": "nats://127.0.0.1:1"}, c[1:]...))
		if err == nil || !strings.Contains(err.Error(), c[0]) || strings.Contains(err.Error(), "hidden") || !b.Connected() {
			t.Errorf("%.40q: got %v", c, err)
		}
	}
}

// A server closes with this error, and nats.go then gives up for good.
func TestABusOutlivesAnErrorThatClosesItsConnection(t *testing.T) {
	s := start(t, &server.Options{MaxControlLine: 1024})
	b, _ := open(t, map[string]string{"url": s.ClientURL()})
	wait.For(t, "the client connects", b.Connected)
	batches, _ := subscribe(t, b)
	first := b.current.Load().conn
	check(t, first.Publish(strings.Repeat("x", 2000), nil))
	wait.For(t, "the connection is closed", first.IsClosed)
	wait.For(t, "batches arrive again", func() bool {
		b.PublishLoad(batch(1, 1))
		return len(batches) > 0
	})
}
