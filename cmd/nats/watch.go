package main

import (
	"context"
	"crypto/rand"
	"log"
	"net"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	discoveryclient "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/swell/swell/cmd/internal/natsauth"
)

// watchPasswords returns a function that gives the passwords by role, and fills the Secrets that have none.
// Of servers that try at once, the API server lets one win.
func watchPasswords(ctx context.Context, client coreclient.SecretInterface) func() map[string]string {
	secrets, sometimes := map[string]*natsauth.Secret{}, map[string]*rate.Sometimes{}
	for _, role := range roles {
		secrets[role] = natsauth.Watch(ctx, client, natsauth.SecretName(role), func() {})
		sometimes[role] = &rate.Sometimes{Interval: time.Minute}
	}
	return func() map[string]string {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		passwords := map[string]string{}
		for role, watched := range secrets {
			known, secret := watched.Known(), watched.Get()
			if secret == nil {
				if known {
					sometimes[role].Do(func() { log.Printf("The Secret %s is missing; apply config/nats.yaml again", watched.Name) })
				}
				continue
			}
			if passwords[role] = string(secret.Data[natsauth.PasswordKey]); passwords[role] != "" {
				continue
			}
			secret = secret.DeepCopy()
			secret.Data = map[string][]byte{natsauth.PasswordKey: []byte(rand.Text())}
			if _, err := client.Update(ctx, secret, metav1.UpdateOptions{}); err != nil && !apierrors.IsConflict(err) {
				sometimes[role].Do(func() { log.Printf("Cannot put a password into the Secret %s: %v", watched.Name, err) })
			}
		}
		return passwords
	}
}

// watchPeers follows the endpoints of the headless Service. DNS would tell of a new server only when its caches expire.
func watchPeers(ctx context.Context, client discoveryclient.EndpointSliceInterface, self string) func() (peers []string, known bool) {
	const selector = discoveryv1.LabelServiceName + "=swell-nats-routes"
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &discoveryv1.EndpointSlice{},
		Handler:    cache.ResourceEventHandlerFuncs{},
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
				o.LabelSelector = selector
				return client.List(ctx, o)
			},
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
				o.LabelSelector = selector
				return client.Watch(ctx, o)
			},
		},
	})
	go informer.RunWithContext(ctx)
	return func() (peers []string, known bool) {
		known = informer.HasSynced()
		for _, object := range store.List() {
			if slice, ok := object.(*discoveryv1.EndpointSlice); ok {
				for _, endpoint := range slice.Endpoints {
					if len(endpoint.Addresses) > 0 && endpoint.TargetRef != nil && endpoint.TargetRef.Name != self {
						peers = append(peers, net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(routePort)))
					}
				}
			}
		}
		slices.Sort(peers)
		return slices.Compact(peers), known
	}
}
