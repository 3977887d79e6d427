package checkpoint

import (
	"context"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"knative.dev/pkg/logging"
)

const (
	// pageSize bounds the memory of one answer, since a user can put the label on ConfigMaps of 1 MiB each.
	pageSize = 100
	// readRetry is the pause after a failed read.
	readRetry = 10 * time.Second
)

// readAll tries until it has read every checkpoint, or ctx ends.
func (k *Keeper) readAll(ctx context.Context, client typedcorev1.ConfigMapsGetter) {
	for ctx.Err() == nil {
		err := k.Read(ctx, client)
		if err == nil || ctx.Err() != nil {
			return
		}
		logging.FromContext(ctx).Warnw("Could not read the checkpoints", zap.Error(err))
		select {
		case <-time.After(readRetry):
		case <-ctx.Done():
		}
	}
}

// Read takes in all checkpoints. Revisions may be observed before, during and after it.
func (k *Keeper) Read(ctx context.Context, client typedcorev1.ConfigMapsGetter) error {
	for options := (metav1.ListOptions{LabelSelector: label, Limit: pageSize}); ; {
		page, err := client.ConfigMaps(metav1.NamespaceAll).List(ctx, options)
		if err != nil {
			return err
		}
		for i := range page.Items {
			k.take(&page.Items[i])
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return nil
		}
	}
}

// take also restores the revisions that have had requests already: the checkpoint rests on more than their first moments.
func (k *Keeper) take(object *corev1.ConfigMap) {
	name := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	learned, err := decode(object)
	k.mu.Lock()
	defer k.mu.Unlock()
	f := k.family(name)
	if f.inheritance, f.stored = &learned, true; err != nil {
		f.ignore(name, err)
	}
	for _, key := range f.revisions {
		if !k.members[key].inUse {
			continue
		}
		if f.stored {
			k.restoreStored(f, key)
		}
		if f.warning != "" {
			k.enqueue(types.NamespacedName(key))
		}
	}
}
