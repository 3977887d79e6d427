package reconcile

import (
	"math"

	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
)

// minActivators lets a revision lose one.
const minActivators = 2

// mode takes the activator out of the path when the pods could take a burst by themselves.
func mode(v *view, next plan) netv1alpha1.ServerlessServiceOperationMode {
	// While load is missing, the capacity to spare may only seem to be there.
	unsure := v.status.Load.Missing != "" && v.settings.Spec.BurstCapacity > 0 && v.sks.Spec.Mode == netv1alpha1.SKSOperationModeProxy
	if next.want == 0 || v.status.ExcessBurstCapacity < 0 || v.sks.Status.PrivateServiceName == "" || unsure {
		return netv1alpha1.SKSOperationModeProxy
	}
	return netv1alpha1.SKSOperationModeServe
}

// activators is how many it takes to carry all that the ready pods can, and a burst on top.
func activators(v *view) int32 {
	spec := v.settings.Spec
	if spec.BurstCapacity == 0 {
		return minActivators
	}
	load := float64(v.counts.Ready)*spec.Capacity + max(spec.BurstCapacity, 0)
	return int32(min(max(math.Ceil(load/v.settings.ActivatorCapacity), minActivators), math.MaxInt32))
}
