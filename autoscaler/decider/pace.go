package decider

import "time"

// pace cuts growth to what the revision's own budget has room for. If it does, until is when the next step is due.
func pace(in Input, budget *Budget, current, count int32) (result int32, until time.Time) {
	need, room := count-in.Replicas, budget.Room()
	if need <= room {
		return count, until
	}
	if room < budget.Step() {
		// Too little for a step, but what has been decided already stands.
		room = min(room, max(0, current-in.Replicas))
	}
	return in.Replicas + room, budget.Due(room + min(need-room, budget.Step()))
}

// limitPending lets only so many pods be asked for and not ready. It takes none away.
func limitPending(in Input, count int32) int32 {
	if in.Spec.MaxPending == 0 {
		return count
	}
	most := whole(float64(min(in.Ready, in.Replicas)) + float64(in.Spec.MaxPending))
	return min(count, max(most, in.Replicas))
}

// limitToGrant cuts growth to what the cluster's budget has paid for.
func limitToGrant(in Input, count int32) int32 {
	if in.Spec.ClusterPace == 0 {
		return count
	}
	return min(count, max(in.Granted, in.Replicas))
}

// paced reports whether one of these three has cut the count.
func (d *Decision) paced() bool { return d.Count < d.counts[StagePause] }
