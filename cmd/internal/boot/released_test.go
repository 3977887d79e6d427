package boot

import (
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

// During an upgrade, new components log in to the last release's server, which knows these user names.
func TestReleasedSecretsGiveTheLoginsThatAReleasedServerKnows(t *testing.T) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // A fake client cannot stream a list.
	text, err := os.ReadFile("../../../test/released/testdata/stored/nats-secrets.json")
	if err != nil {
		t.Fatal(err)
	}
	var secrets corev1.SecretList
	if err := yaml.UnmarshalStrict(text, &secrets); err != nil {
		t.Fatal(err)
	}
	const url = "nats://bundled"
	for name, want := range map[string]bus.Access{
		"activator":  {URL: url, Username: "activator-369c781e", Password: "2SVKBXOB4T65SLHXVT3NL6UQ7R"},
		"autoscaler": {URL: url, Username: "autoscaler-e1504b12", Password: "SWZ4B4UI5DAM2FTXFP4HYPXQ4C"},
		"collector":  {URL: url, Username: "collector-f834a8ba", Password: "UAYPQZSM7DWMGW5YAZPSYCGYOQ"},
	} {
		c, used := &Component{name: name, Logger: zap.NewNop().Sugar()}, make(chan bus.Access, 1)
		go c.followAccess(t.Context(), fake.NewClientset(&secrets).CoreV1().Secrets("knative-serving"), url, func(access bus.Access) error {
			used <- access
			return nil
		})
		if got := wait.Receive(t, "the login of the "+name, used); got != want {
			t.Errorf("the %s logs in with %+v, want %+v", name, got, want)
		}
	}
}
