package settings

import "testing"

func TestKnativeSeesOnlyItsOwnKeys(t *testing.T) {
	cluster, _ := Cluster{}.Update(map[string]string{"objective": "p99 wait 1s", "spare-pods": "2", "stable-window": "30s"})
	annotations, _ := Annotations{}.Update(map[string]string{prefix + "target": "5", prefix + "idle-timeout": "5m", prefix + "policy": "adaptive"})
	plain, _ := Annotations{}.Update(map[string]string{prefix + "target": "5", prefix + "window": "30s", prefix + "policy": "classic"})
	if got, want := ResolveForKnative(cluster, annotations, 10).Spec, Resolve(Cluster{}, plain, 10).Spec; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if spec := Resolve(cluster, annotations, 10).Spec; !spec.Objective.IsSet() || spec.IdleTimeout == 0 {
		t.Errorf("Swell's own settings have changed to %+v", spec)
	}
}
