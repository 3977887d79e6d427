// Package natsauth is what the bundled NATS and its clients agree on about credentials.
package natsauth

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

// PasswordKey is the one key in the Secrets of the bundled NATS.
const PasswordKey = "password"

// SecretName is where a role's password is.
func SecretName(role string) string { return "swell-nats-" + role }

// Username differs with the password, since NATS knows one password a user and a rotation needs two.
func Username(role, password string) string {
	sum := sha256.Sum256([]byte(password))
	return fmt.Sprintf("%s-%x", role, sum[:4])
}

// Secret follows one Secret, and remembers it while the API server is away.
type Secret struct {
	Name     string
	store    cache.Store
	informer cache.Controller
}

// Watch calls changed, which must not block, after each change until ctx ends. A role needs no right to other Secrets.
func Watch(ctx context.Context, secrets coreclient.SecretInterface, name string, changed func()) *Secret {
	s, byName := &Secret{Name: name}, fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	s.store, s.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &corev1.Secret{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
				o.FieldSelector = byName
				return secrets.List(ctx, o)
			},
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
				o.FieldSelector = byName
				return secrets.Watch(ctx, o)
			},
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) { changed() }, UpdateFunc: func(_, _ any) { changed() }, DeleteFunc: func(any) { changed() },
		},
	})
	go s.informer.RunWithContext(ctx)
	return s
}

// Known reports whether the API server has answered.
func (s *Secret) Known() bool { return s.informer.HasSynced() }

// Get returns nil if there is no such Secret. The caller must not change it.
func (s *Secret) Get() *corev1.Secret {
	for _, object := range s.store.List() {
		if secret, ok := object.(*corev1.Secret); ok && secret.Name == s.Name {
			return secret
		}
	}
	return nil
}
