package boot

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
)

// trim keeps managedFields, often half of an object, out of informers that have not started. Their objects can
// still be written back: an update that has none leaves them as they are. A later SetTransform replaces this one.
func trim(informers []controller.Informer) error {
	for _, informer := range informers {
		if shared, ok := informer.(cache.SharedInformer); ok {
			if err := shared.SetTransform(dropManagedFields); err != nil {
				return err
			}
		}
	}
	return nil
}

func dropManagedFields(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	return object, nil
}
