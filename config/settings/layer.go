package settings

import (
	"fmt"
	"maps"
	"strconv"

	"knative.dev/serving/pkg/apis/autoscaling"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
)

const prefix = autoscaling.GroupName + "/"

// layer is the good values of one place where keys are set, under their preferred spellings.
type layer map[string]string

// place is where keys are set: config-autoscaler, or a revision's annotations.
type place struct {
	// spellings returns nothing for a key that the place does not have.
	spellings func(key) []string
	value     func(key) value
	// consistent checks the rules that span several keys.
	consistent func(layer) error
}

var inConfigMap = place{
	spellings: func(k key) []string {
		if k.configMap == "" {
			return nil
		}
		return []string{k.configMap}
	},
	value: func(k key) value {
		if k.configMapValue != nil {
			return *k.configMapValue
		}
		return k.value
	},
	consistent: func(l layer) error {
		_, err := asconfig.NewConfigFromMap(l)
		return err
	},
}

var inAnnotations = place{
	spellings: func(k key) []string {
		names := make([]string, len(k.annotation))
		for i, name := range k.annotation {
			names[i] = prefix + name
		}
		return names
	},
	value: func(k key) value { return k.value },
	consistent: func(l layer) error {
		least, _ := strconv.Atoi(l[autoscaling.MinScaleAnnotationKey]) // Unset is 0.
		most, _ := strconv.Atoi(l[autoscaling.MaxScaleAnnotationKey])
		if most > 0 && least > most {
			return fmt.Errorf("min-scale %d is above max-scale %d", least, most)
		}
		return nil
	},
}

// Problem is a value that was refused. The key keeps its last good value, or else its default.
type Problem struct {
	// Key is spelt as it was found.
	Key, Value string
	Cause      string
}

func (p Problem) Error() string { return fmt.Sprintf("%s is %.64q: %s", p.Key, p.Value, p.Cause) }

// accept returns the good values of data, with those of last in place of bad ones.
func (p place) accept(data map[string]string, last layer) (layer, []Problem) {
	var problems []Problem
	next := layer{}
	for _, k := range table {
		spellings := p.spellings(k)
		for _, spelling := range spellings {
			text, found := data[spelling]
			if !found {
				continue
			}
			if good, problem := p.value(k).check(spelling, text); problem == nil {
				next[spellings[0]] = good
			} else {
				problems = append(problems, *problem)
				next.copyKey(spellings[0], last)
			}
			break
		}
	}
	if p.consistent(next) == nil {
		return next, problems
	}
	next, conflicts := p.reconcile(next, last)
	return next, append(problems, conflicts...)
}

// reconcile takes from next each change that fits with the rest, so that a conflict costs no other key its value.
func (p place) reconcile(next, last layer) (layer, []Problem) {
	good := layer{}
	maps.Copy(good, last)
	var conflicts []Problem
	// One change may make room for another that comes before it in the table.
	for progress := true; progress; {
		progress, conflicts = false, nil
		for _, k := range table {
			spellings := p.spellings(k)
			if len(spellings) == 0 || next[spellings[0]] == good[spellings[0]] {
				continue
			}
			name, trial := spellings[0], maps.Clone(good)
			trial.copyKey(name, next)
			if err := p.consistent(trial); err != nil {
				conflicts = append(conflicts, Problem{name, next[name], err.Error()})
			} else {
				good, progress = trial, true
			}
		}
	}
	return good, conflicts
}

func (p place) apply(l layer, v *values) {
	for _, k := range table {
		if spellings := p.spellings(k); len(spellings) > 0 {
			if text, found := l[spellings[0]]; found {
				p.value(k).set(v, text)
			}
		}
	}
}

func (l layer) copyKey(name string, from layer) {
	if text, found := from[name]; found {
		l[name] = text
	} else {
		delete(l, name)
	}
}
