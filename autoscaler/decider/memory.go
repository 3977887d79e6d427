package decider

import "time"

// Recall is what recent bursts needed, for the policy Adaptive.
type Recall struct {
	Pods int32
	// Over is how far back that looks, and Until when the last of them is forgotten.
	Over  time.Duration
	Until time.Time
	// Again says that bursts repeat, and that one is under way. Only then may the memory add pods.
	Again bool
}

// remembered is the pods that the memory asks for.
func remembered(in Input, current int32) int32 {
	switch recall := in.Load.Recall; {
	case in.Spec.Policy != Adaptive || in.Spec.Unreachable:
		return 0
	case recall.Again:
		return recall.Pods
	default:
		return min(recall.Pods, current)
	}
}
