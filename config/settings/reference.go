package settings

import (
	"cmp"
	"fmt"
	"strings"
)

const referenceHead = `# Settings

<!-- Generated from config/settings/table.go by "make generate". Do not edit. -->

Put an annotation on a Service's ` + "`spec.template`" + ` or on a Revision, with the prefix ` + "`" + prefix + "`" + `.
An annotation overrides the ConfigMap ` + "`config-autoscaler`" + `, which overrides the default.
To find a setting by what you want to achieve, see [Which setting do I need?](recipes.md)

A change to the ConfigMap or to a Revision takes effect at once, and restarts nothing. A change to a Service's
template creates a new Revision, which starts at ` + "`initial-scale`" + `.

If a value is invalid, Swell keeps the key's last valid value, and records the Warning Event ` + "`InvalidSetting`" + ` on the
PodAutoscaler or the ConfigMap. The last valid value is kept only in memory, so for a new Revision, or after the
autoscaler restarts, the key counts as unset. Knative's webhook refuses most invalid values of Knative's own keys before Swell sees them.

A key that has no effect causes the Warning Event ` + "`IgnoredSetting`" + `. [` + "`swell check`" + `](command-line.md#swell-check)
finds both kinds of mistake before you apply a file.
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
