package boot

import (
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/swell/swell/collector/bus"
	"github.com/swell/swell/test/wait"
)

func TestAComponentFollowsItsOwnSecretsAndOutlivesBadOnes(t *testing.T) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // A fake client cannot stream a list.
	core, logs := observer.New(zap.InfoLevel)
	c, kube, used := &Component{name: "activator", Logger: zap.New(core).Sugar()}, fake.NewClientset(), make(chan bus.Access, 10)
	secrets := kube.CoreV1().Secrets("system")
	go c.followAccess(t.Context(), secrets, "nats://bundled", func(access bus.Access) error {
		used <- access
		return nil
	})
	logged := func(words string) {
		t.Helper()
		wait.For(t, words, func() bool { return logs.FilterMessageSnippet(words).Len() > 0 })
	}
	put := func(name, key, value string) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{key: []byte(value)}}
		if _, err := secrets.Update(t.Context(), secret, metav1.UpdateOptions{}); err != nil {
			if _, err := secrets.Create(t.Context(), secret, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
		}
	}
	expect := func(url, password string) {
		t.Helper()
		if got := wait.Receive(t, "new credentials", used); got.URL != url || got.Password != password {
			t.Fatalf("got %+v", got)
		}
	}
	logged("There is neither")
	wait.For(t, "two lists and two watches", func() bool { return len(kube.Actions()) == 4 })

	put("swell-nats-collector", "password", "another's")
	put("swell-nats-activator", "password", "first")
	expect("nats://bundled", "first")
	put("swell-nats-activator", "password", "")
	logged("Waiting for NATS")
	put("swell-nats-activator", "password", "second")
	expect("nats://bundled", "second")
	put("swell-own-nats-activator", "uri", "nats://own")
	logged("Cannot use the Secret swell-own-nats-activator")
	put("swell-own-nats-activator", "url", "nats://own")
	expect("nats://own", "")
	if err := secrets.Delete(t.Context(), "swell-own-nats-activator", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	expect("nats://bundled", "second")
}
