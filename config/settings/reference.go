package settings

import (
	"cmp"
	"fmt"
	"strings"
)

const referenceHead = `# Settings

<!-- Generated from config/settings/table.go by "make generate". Do not edit. -->

An annotation goes on a Service's ` + "`spec.template`" + ` or on a Revision, under ` + "`" + prefix + "`" + `.
It overrides ` + "`config-autoscaler`" + `, which overrides the default. The [pace](controls/pace.md),
[tolerance](controls/tolerance.md), [stabilization](controls/stabilization.md) and [behavior](controls/behavior.md) have pages of their own.

A change to the ConfigMap or to a Revision applies at once and restarts nothing. A change to a Service
makes a new Revision, which starts at ` + "`initial-scale`" + `.

A bad value gives a Warning Event, ` + "`InvalidSetting`" + `, on the PodAutoscaler or the ConfigMap, and
the key keeps its last good value. That value is kept in memory: for a new Revision, or after the
autoscaler restarts, the key counts as unset. Knative's webhook refuses most bad values of its own keys first.
A key that does nothing gives the Warning ` + "`IgnoredSetting`" + `. [` + "`swell check`" + `](command-line.md#swell-check)
finds both kinds before you apply a file.
`

// Reference returns the page that documents every key, as Markdown.
func Reference() string {
	var page strings.Builder
	page.WriteString(referenceHead)
	for _, section := range []struct {
		title string
		swell bool
	}{{"Swell's keys", true}, {"Knative's keys", false}} {
		fmt.Fprintf(&page, "\n## %s\n\n| Annotation | ConfigMap | Default | Values | Meaning |\n|---|---|---|---|---|\n", section.title)
		for _, k := range table {
			if k.swell != section.swell {
				continue
			}
			accepts := k.value.accepts
			if k.configMapValue != nil {
				accepts += "; in the ConfigMap, " + k.configMapValue.accepts
			}
			fmt.Fprintf(&page, "| %s | %s | %s | %s | %s |\n",
				code(k.annotation...), code(k.configMap...), cmp.Or(code(k.initial), k.unset), accepts, k.meaning)
		}
	}
	return page.String()
}

func code(words ...string) string {
	if len(words) == 0 || words[0] == "" {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}
