package ask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"

	"github.com/swell/swell/autoscaler/decider"
	"github.com/swell/swell/config/settings"
)

const pausedKey = autoscaling.GroupName + "/paused"

// Paused is what a pause or a resume has done.
type Paused struct {
	// Revisions are those that were changed.
	Revisions []string
	// Warnings say why the change may not have the effect that one expects.
	Warnings []string
}

// Pause sets the annotation on a revision, or on a service's live ones. One that fails does not stop the others.
func (c *Cluster) Pause(ctx context.Context, namespace, name, value string) (done Paused, err error) {
	all, err := c.find(ctx, namespace, name)
	if err != nil {
		return done, err
	}
	var errs []error
	for _, pa := range alive(all) {
		if notKPA(pa) {
			errs = append(errs, fmt.Errorf("revision %s: its class %.64q cannot be paused", pa.Name, pa.Class()))
		} else {
			errs = append(errs, c.annotate(ctx, pa, &value, &done))
		}
	}
	if err := c.ping(ctx); err != nil && len(done.Revisions) > 0 {
		done.Warnings = append(done.Warnings, "Swell's autoscaler does not answer, and Knative's ignores a pause: "+err.Error())
	}
	return done, errors.Join(errs...)
}

// Resume removes the annotation from a revision, or from all of a service's, so that none is still paused after a rollback.
func (c *Cluster) Resume(ctx context.Context, namespace, name string) (done Paused, err error) {
	all, err := c.find(ctx, namespace, name)
	if err != nil {
		return done, err
	}
	var errs []error
	for _, pa := range all {
		// The PodAutoscaler's copy may lag.
		revision, err := c.serving.Revisions(namespace).Get(ctx, pa.Name, metav1.GetOptions{})
		if err == nil && metav1.HasAnnotation(revision.ObjectMeta, pausedKey) {
			err = c.annotate(ctx, pa, nil, &done)
		}
		errs = append(errs, err)
	}
	// Whoever may not read these two gets no warning.
	if service, err := c.serving.Services(namespace).Get(ctx, serviceOf(all[0]), metav1.GetOptions{}); err == nil && pauses(settings.Cluster{}, service.Spec.Template.Annotations) {
		done.Warnings = append(done.Warnings, "the service's template has "+pausedKey+", so its next revision will be paused again")
	}
	if configMap, err := c.core.ConfigMaps(system).Get(ctx, asconfig.ConfigName, metav1.GetOptions{}); err == nil {
		if cluster, _ := (settings.Cluster{}).Update(configMap.Data); pauses(cluster, nil) {
			done.Warnings = append(done.Warnings, "the key paused of config-autoscaler still pauses every revision that does not set "+pausedKey+" to false")
		}
	}
	return done, errors.Join(errs...)
}

func pauses(cluster settings.Cluster, annotations map[string]string) bool {
	own, _ := settings.Annotations{}.Update(annotations)
	return settings.Resolve(cluster, own, 0).Spec.Pause != decider.Pause{}
}

// annotate removes the annotation for a nil value.
func (c *Cluster) annotate(ctx context.Context, pa *v1alpha1.PodAutoscaler, value *string, done *Paused) error {
	patch, _ := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": {pausedKey: value}}}) // Strings cannot fail.
	if _, err := c.serving.Revisions(pa.Namespace).Patch(ctx, pa.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("revision %s: %w", pa.Name, err)
	}
	done.Revisions = append(done.Revisions, pa.Name)
	return nil
}
