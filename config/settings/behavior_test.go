package settings

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/swell/swell/autoscaler/decider"
)

// layers reads lines of KEY=VALUE, which must be good.
func layers(t *testing.T, configMap, annotations []string) (Cluster, Annotations) {
	t.Helper()
	data := func(before string, lines []string) map[string]string {
		all := map[string]string{}
		for _, line := range lines {
			name, text, _ := strings.Cut(line, "=")
			all[before+name] = text
		}
		return all
	}
	cluster, problems := Cluster{}.Update(data("", configMap))
	own, more := Annotations{}.Update(data(prefix, annotations))
	if problems = append(problems, more...); len(problems) > 0 {
		t.Fatal(problems)
	}
	return cluster, own
}

const block = `scaleUp:
  stabilizationWindowSeconds: 30
  tolerance: 50m
  selectPolicy: Min
  policies:
  - {type: Percent, value: 100, periodSeconds: 15}
  - {type: Pods, value: 4, periodSeconds: 60}
scaleDown:
  selectPolicy: Disabled
`

func TestABehaviorIsTakenAsItIsPasted(t *testing.T) {
	indented := "    " + strings.ReplaceAll(block, "\n", "\n    ")
	for name, text := range map[string]string{
		"plain":        block,
		"indented":     indented,
		"with its key": "  behavior:\n" + indented,
		"from Windows": strings.ReplaceAll(block, "\n", "\r\n"),
		"as JSON": `{"scaleDown": {"selectPolicy": "Disabled"}, "scaleUp": {"stabilizationWindowSeconds": 30, "tolerance": 0.05, "selectPolicy": "Min",
			"policies": [{"type": "Percent", "value": 100, "periodSeconds": 15}, {"type": "Pods", "value": 4, "periodSeconds": 60}]}}`,
	} {
		want := resolve(t, "", "scale-up-delay=30s scale-up-tolerance=0.05 scale-down-delay=9s")
		want.Spec.UpRules = &decider.Rules{Strictest: true, Limits: []decider.Limit{{Percent: true, Value: 100, Period: 15 * time.Second}, {Value: 4, Period: time.Minute}}}
		want.Spec.DownRules = &decider.Rules{Disabled: true}
		cluster, own := layers(t, nil, []string{"behavior=" + text, "scale-up-delay=5s", "scale-down-delay=9s"})
		if got := Resolve(cluster, own, 0); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
}

func TestAnAnnotationOverridesTheConfigMapsBehavior(t *testing.T) {
	cluster, own := layers(t, []string{"behavior=" + block}, []string{"behavior={}"})
	if got := Resolve(cluster, own, 0); !reflect.DeepEqual(got, resolve(t, "", "")) {
		t.Errorf("an empty block leaves %+v", got)
	}
	cluster, own = layers(t, []string{"behavior=" + block}, []string{"scale-up-delay=0s"})
	if got := Resolve(cluster, own, 0).Spec; got.UpDelay != 0 || got.UpTolerance != 0.05 || got.UpRules == nil {
		t.Errorf("a plain annotation leaves %+v", got)
	}
}

func TestABadBehaviorNamesItsField(t *testing.T) {
	policy := func(fields string) string { return "scaleDown: {policies: [{" + fields + "}]}" }
	for text, want := range map[string]string{
		"scaleUp: {polices: []}":                            `unknown field "scaleUp.polices"`,
		"scaleup: {}":                                       `unknown field "scaleup"`,
		"scaleUp: {selectPolicy: max}":                      `scaleUp.selectPolicy is "max": want Max, Min or Disabled`,
		"scaleUp: {stabilizationWindowSeconds: 3601}":       `scaleUp.stabilizationWindowSeconds is 3601: want 0 to 3600`,
		"scaleUp: {stabilizationWindowSeconds: 5m}":         `scaleUp.stabilizationWindowSeconds cannot be a string`,
		"scaleUp: {tolerance: -1}":                          `scaleUp.tolerance is -1`,
		"scaleUp: {tolerance: '1e999999999'}":               `scaleUp.tolerance is "1e999999999"`,
		"scaleUp: {policies: []}":                           `scaleUp.policies is empty`,
		policy("type: pods, value: 1, periodSeconds: 1"):    `scaleDown.policies[0].type is "pods"`,
		policy("type: Pods, value: 0, periodSeconds: 1"):    `scaleDown.policies[0].value is 0`,
		policy("type: Pods, value: 1.5, periodSeconds: 1"):  `scaleDown.policies.value cannot be a number 1.5`,
		policy("type: Pods, value: 1"):                      `scaleDown.policies[0].periodSeconds is 0: want 1 to 1800`,
		policy("type: Pods, value: 1, periodSeconds: 1801"): `periodSeconds is 1801`,
		"scaleUp: {}\nscaleUp: {}":                          `line 2: key "scaleUp" already set`,
		"behavior: {}\nscaleUp: {}":                         `both inside behavior`,
		"fast":                                              `want a block with scaleUp or scaleDown`,
		"{":                                                 `want YAML or JSON`,
		"#" + strings.Repeat("x", maxBehavior):              `longer than the limit of 4 KiB`,
	} {
		_, last := layers(t, nil, []string{"behavior=" + block})
		next, problems := last.Update(map[string]string{prefix + behaviorKey: text})
		if len(problems) != 1 || !strings.Contains(problems[0].Error(), want) || !reflect.DeepEqual(next, last) {
			t.Errorf("%.40q: got %v, want %s and the last good block", text, problems, want)
		}
	}
}

func TestListSaysWhereEachValueCameFrom(t *testing.T) {
	got := List(layers(t, []string{"tolerance=20%", "scale_up_replicas_per_second=3", "min-scale=1"}, []string{"minScale=2", "behavior={scaleUp: {tolerance: 0}}"}))
	for _, want := range []Setting{
		{"min-scale", "2", "annotation", ""},
		{"scale-up-replicas-per-second", "3", "config-autoscaler", ""},
		{"scale-up-tolerance", "0", "annotation", "behavior"},
		{"scale-down-tolerance", "0.2", "config-autoscaler", "tolerance"},
		{"window", "60s", "default", ""},
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%+v is not among %+v", want, got)
		}
	}
}

func TestWhatAnHPACanSayIsCarriedOver(t *testing.T) {
	const onePolicy = `behavior={scaleUp: {policies: [{type: Percent, value: 50, periodSeconds: 60}]}}`
	pods := func(value, period int) string {
		return fmt.Sprintf(`{"type":"Pods","value":%d,"periodSeconds":%d}`, value, period)
	}
	for name, c := range map[string]struct {
		configMap, annotations []string
		up, down, warning      string
	}{
		"nothing":                        {nil, nil, `{}`, `{}`, ""},
		"delays":                         {[]string{"scale-up-delay=9s"}, []string{"scale-down-delay=0s"}, `{"stabilizationWindowSeconds":9}`, `{"stabilizationWindowSeconds":0}`, ""},
		"Knative's default, spelt out":   {[]string{"scale-down-delay=0s"}, nil, `{}`, `{}`, ""},
		"a window beats the ConfigMap":   {[]string{"scale-down-delay=9s"}, []string{"window=20s", "scale-up-delay=1s"}, `{"stabilizationWindowSeconds":1}`, `{}`, ""},
		"behavior beats a delay":         {nil, []string{"scale-up-delay=1s", "behavior={scaleUp: {stabilizationWindowSeconds: 2}}"}, `{"stabilizationWindowSeconds":2}`, `{}`, "behavior sets the same"},
		"tolerance":                      {nil, []string{"scale-down-tolerance=5%"}, `{}`, `{"tolerance":"50m"}`, ""},
		"a pace":                         {nil, []string{"scale-up-replicas-per-second=10"}, `{"policies":[` + pods(150, 15) + `]}`, `{}`, ""},
		"one that needs a longer period": {nil, []string{"scale-up-replicas-per-second=0.1"}, `{"policies":[` + pods(3, 30) + `]}`, `{}`, ""},
		"a slow one":                     {nil, []string{"scale-up-replicas-per-second=0.01", "initial-scale=2"}, `{"policies":[` + pods(1, 100) + `]}`, `{}`, ""},
		"one that is too slow":           {nil, []string{"scale-up-replicas-per-second=0.0001"}, `{}`, `{}`, "cannot go slower"},
		"a pace and a policy": {
			nil, []string{onePolicy, "scale-up-replicas-per-second=1", "initial-scale=2"},
			`{"selectPolicy":"Min","policies":[{"type":"Percent","value":50,"periodSeconds":60},` + pods(15, 15) + `]}`, `{}`, "",
		},
		"a pace and a choice of policies": {
			nil, []string{"behavior={scaleUp: {policies: [" + pods(9, 1) + "," + pods(8, 2) + "]}}", "scale-up-replicas-per-second=1"},
			`{"policies":[` + pods(9, 1) + "," + pods(8, 2) + `]}`, `{}`, "unless selectPolicy is Min",
		},
		"pending pods":         {nil, []string{"max-pending-pods=3"}, `{}`, `{}`, "max-pending-pods does nothing: the hpa class"},
		"the cluster's budget": {[]string{"cluster-scale-up-replicas-per-second=3"}, nil, `{}`, `{}`, "does not limit this revision"},
	} {
		cluster, own := layers(t, c.configMap, append(c.annotations, "class=hpa.autoscaling.knative.dev", "metric=cpu"))
		hpa, warnings := ResolveHPA(cluster, own), Warnings(cluster, own)
		up, _ := json.Marshal(hpa.Up)
		down, _ := json.Marshal(hpa.Down)
		if string(up) != c.up || string(down) != c.down || (len(warnings) == 0) != (c.warning == "") || !strings.Contains(fmt.Sprint(warnings), c.warning) {
			t.Errorf("%s: got %s and %s with %v", name, up, down, warnings)
		}
	}
}
