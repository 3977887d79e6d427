package main

import (
	"maps"
	"os"
	"testing"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/kubernetes/fake"
	"sigs.k8s.io/yaml"

	"github.com/swell/swell/collector/bus"
	"github.com/swell/swell/test/wait"
)

// During an upgrade, the last release's components log in to the new server with the Secrets that are there.
func TestReleasedSecretsAreKeptAndAdmitReleasedClients(t *testing.T) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // A fake client cannot stream a list.
	text, err := os.ReadFile("../../test/released/testdata/stored/nats-secrets.json")
	check(t, err)
	var secrets corev1.SecretList
	check(t, yaml.UnmarshalStrict(text, &secrets))
	want := map[string]string{
		"activator": "2SVKBXOB4T65SLHXVT3NL6UQ7R", "autoscaler": "SWZ4B4UI5DAM2FTXFP4HYPXQ4C",
		"collector": "UAYPQZSM7DWMGW5YAZPSYCGYOQ", "routes": "7BIOGCV4LMIIYCMV7JPI3YBRE3",
	}
	passwords := watchPasswords(t.Context(), fake.NewClientset(&secrets).CoreV1().Secrets("knative-serving"))
	wait.For(t, "the server reads the stored passwords", func() bool { return maps.Equal(passwords(), want) })

	c := newCluster(t, 1)
	c.mu.Lock()
	c.passwords = passwords()
	c.mu.Unlock()
	for role, username := range map[string]string{"activator": "activator-369c781e", "autoscaler": "autoscaler-e1504b12", "collector": "collector-f834a8ba"} {
		b := bus.New(bus.Options{Name: role, Logger: zap.NewNop().Sugar()})
		t.Cleanup(b.Close)
		check(t, b.Use(bus.Access{URL: c.access(role, 0).URL, Username: username, Password: want[role]}))
		wait.For(t, username+" logs in", b.Connected)
	}
}
