// Package ask gets explanations from a cluster, with nothing but the user's own rights, and puts them in words.
package ask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	autoscalingv2 "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	knative "knative.dev/serving/pkg/client/clientset/versioned/typed/autoscaling/v1alpha1"

	"github.com/swell/swell/autoscaler/explain"
)

const (
	system = "knative-serving"
	// The proxy picks a replica at random. Of three, tries miss the leader once in 3,000.
	tries = 20
)

// Cluster is a connection to one.
type Cluster struct {
	core    corev1.CoreV1Interface
	hpas    autoscalingv2.AutoscalingV2Interface
	knative knative.AutoscalingV1alpha1Interface
}

// New connects to nothing yet.
func New(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	core, err := corev1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// These fail only where the first does.
	return &Cluster{core, autoscalingv2.NewForConfigOrDie(config), knative.NewForConfigOrDie(config)}, nil
}

// Explain takes the name of a revision or of a service. It returns the revisions that it could explain, newest first, and why not the others.
func (c *Cluster) Explain(ctx context.Context, namespace, name string) ([]explain.Revision, error) {
	autoscalers, err := c.find(ctx, namespace, name)
	errs := []error{err}
	var revisions []explain.Revision
	for _, pa := range autoscalers {
		var revision explain.Revision
		switch class := pa.Class(); class {
		case autoscaling.KPA:
			revision, err = c.askAutoscaler(ctx, &pa)
		case autoscaling.HPA:
			revision, err = c.readHPA(ctx, &pa)
		default:
			err = fmt.Errorf("its class %.64q is not one that Swell scales", class)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("revision %s: %w", pa.Name, err))
		} else {
			revisions = append(revisions, revision)
		}
	}
	return revisions, errors.Join(errs...)
}

// find returns, of a service, the newest revision and those that have a route or pods.
func (c *Cluster) find(ctx context.Context, namespace, name string) ([]v1alpha1.PodAutoscaler, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > validation.LabelValueMaxLength {
		return nil, fmt.Errorf("%.64q cannot be the name of a service or revision", name)
	}
	client := c.knative.PodAutoscalers(namespace)
	pa, err := client.Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		return []v1alpha1.PodAutoscaler{*pa}, nil
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}
	list, err := client.List(ctx, metav1.ListOptions{LabelSelector: serving.ServiceLabelKey + "=" + name})
	switch {
	case apierrors.IsNotFound(err):
		return nil, errors.New("this cluster has no Knative Serving")
	case err != nil:
		return nil, err
	case len(list.Items) == 0:
		return nil, fmt.Errorf("found no service or revision %q in the namespace %q", name, namespace)
	}
	all := list.Items
	slices.SortFunc(all, func(a, b v1alpha1.PodAutoscaler) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), strings.Compare(b.Name, a.Name))
	})
	return append(all[:1], slices.DeleteFunc(all[1:], func(pa v1alpha1.PodAutoscaler) bool {
		return pa.Spec.Reachability == v1alpha1.ReachabilityUnreachable && pa.Status.GetActualScale() <= 0
	})...), nil
}

// askAutoscaler prefers the answer of the replica that scales the revision.
func (c *Cluster) askAutoscaler(ctx context.Context, pa *v1alpha1.PodAutoscaler) (explain.Revision, error) {
	var revision explain.Revision
	for range tries {
		body, err := c.core.RESTClient().Get().Namespace(system).Resource("services").Name(explain.Service).SubResource("proxy").
			Suffix(explain.Path, pa.Namespace, pa.Name).SetHeader(explain.UIDHeader, string(pa.UID)).Do(ctx).Raw()
		if err != nil {
			return revision, unanswered(err)
		}
		revision = explain.Revision{}
		if err := json.Unmarshal(body, &revision); err != nil {
			return revision, fmt.Errorf("cannot read the autoscaler's answer: %w", err)
		}
		if !revision.Standby {
			break
		}
	}
	return revision, nil
}

func unanswered(err error) error {
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		return errors.New("the autoscaler does not know it yet; try again in a moment")
	}
	return fmt.Errorf("no answer from Swell's autoscaler; is Swell installed and running? The Events in \"kubectl describe podautoscaler\" have the last changes: %w", err)
}
