package checkpoint

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/swell/swell/autoscaler/internal/estimate"
	"github.com/swell/swell/collector"
)

// Scaler is the part of the multiscaler that a Keeper uses.
type Scaler interface {
	Active(since time.Time) []collector.Key
	Busiest(...collector.Key) (collector.Key, bool)
	Snapshot(collector.Key) estimate.Learned
	Restore(collector.Key, estimate.Learned) error
}

// Keeper knows which revisions belong to one service. It is safe for concurrent use, and holds no lock while it waits for the API server.
type Keeper struct {
	scaler  Scaler
	enqueue func(types.NamespacedName)

	mu sync.Mutex
	// families are by the name of their checkpoint.
	families map[types.NamespacedName]*family
	members  map[collector.Key]member
}

// family is the revisions of one service.
type family struct {
	// service is zero until a revision has joined.
	service   Service
	revisions []collector.Key
	// inheritance is what a revision starts from while none of the others has had a request. It may be nil.
	inheritance *estimate.Learned
	// stored says that the inheritance was read from the checkpoint, and warning why the checkpoint was ignored.
	stored  bool
	warning string
	// nextWrite is the earliest time at which the checkpoint may be due.
	nextWrite time.Time
	// abandoned says that the last clean-up found no revision.
	abandoned bool
}

type member struct {
	family *family
	uid    types.UID
	// inUse is as last observed, and wasUsed says that it has ever been.
	inUse, wasUsed bool
}

// Revision is what a Keeper needs to know of one.
type Revision struct {
	Key     collector.Key
	UID     types.UID
	Service Service
	// InUse says that it has pods, or that a route may reach it. The others, which are most, inherit nothing until then.
	InUse bool
}

// NewKeeper starts nothing. The Keeper calls enqueue for a revision that has a new warning.
func NewKeeper(scaler Scaler, enqueue func(types.NamespacedName)) *Keeper {
	return &Keeper{scaler: scaler, enqueue: enqueue, families: map[types.NamespacedName]*family{}, members: map[collector.Key]member{}}
}

// Observe takes a revision that the scaler tracks. When it comes into use, it inherits what its service has learned,
// unless it has served before. Observe returns a warning if the service's checkpoint was ignored, and never calls the API server.
func (k *Keeper) Observe(revision Revision) (warning string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	key := revision.Key
	m, known := k.members[key]
	if !known || m.uid != revision.UID || m.family.service != revision.Service {
		if k.leave(key); revision.Service == (Service{}) {
			return ""
		}
		m = member{family: k.family(revision.Service.configMap()), uid: revision.UID}
		m.family.service, m.family.revisions = revision.Service, append(m.family.revisions, key)
	}
	if revision.InUse && !m.inUse && (!m.wasUsed || !k.hadRequests(key)) {
		k.inherit(m.family, key)
	}
	m.inUse, m.wasUsed = revision.InUse, m.wasUsed || revision.InUse
	if k.members[key] = m; !m.inUse {
		return ""
	}
	return m.family.warning
}

// Forget keeps what a revision has learned, in case no other revision of its service has had a request. Call it before the scaler forgets the revision.
func (k *Keeper) Forget(key collector.Key) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if m, known := k.members[key]; known {
		if busiest, found := k.scaler.Busiest(m.family.revisions...); found && busiest == key {
			m.family.inheritance, m.family.stored = new(k.scaler.Snapshot(key)), false
		}
		k.leave(key)
	}
}

func (k *Keeper) leave(key collector.Key) {
	if m, known := k.members[key]; known {
		m.family.revisions = without(m.family.revisions, key)
		delete(k.members, key)
	}
}

func without(keys []collector.Key, key collector.Key) []collector.Key {
	return slices.DeleteFunc(keys, func(other collector.Key) bool { return other == key })
}

func (k *Keeper) family(name types.NamespacedName) *family {
	if k.families[name] == nil {
		k.families[name] = &family{}
	}
	k.families[name].abandoned = false
	return k.families[name]
}

func (k *Keeper) hadRequests(key collector.Key) bool {
	_, found := k.scaler.Busiest(key)
	return found
}

func (k *Keeper) inherit(f *family, heir collector.Key) {
	if busiest, found := k.scaler.Busiest(without(slices.Clone(f.revisions), heir)...); found {
		k.pass(k.scaler.Snapshot(busiest), heir)
	} else if f.stored {
		k.restoreStored(f, heir)
	} else if f.inheritance != nil {
		k.pass(*f.inheritance, heir)
	}
}

// pass gives a revision what another has learned. If the heir's policy refuses the objective's scores, the rest still holds.
func (k *Keeper) pass(learned estimate.Learned, heir collector.Key) {
	if k.scaler.Restore(heir, learned) != nil {
		learned.Objective = nil
		_ = k.scaler.Restore(heir, learned) // Only the scores can be refused.
	}
}

func (k *Keeper) restoreStored(f *family, heir collector.Key) {
	if err := k.scaler.Restore(heir, *f.inheritance); err != nil {
		f.ignore(f.service.configMap(), err)
	}
}

func (f *family) ignore(name types.NamespacedName, why error) {
	f.inheritance, f.stored = nil, false
	f.warning = fmt.Sprintf("Ignored the checkpoint in the ConfigMap %s: %v. Swell learns the service anew, and will replace the checkpoint.", name, why)
}

// cleanUp drops the services that have had no revision since the last call, and the checkpoints that belong to no service.
// It also ends the warnings, since an autoscaler does not see when another has replaced a checkpoint.
func (k *Keeper) cleanUp() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name, f := range k.families {
		if f.abandoned && len(f.revisions) == 0 {
			delete(k.families, name)
		}
		f.abandoned, f.warning = len(f.revisions) == 0, ""
	}
}
