package released

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	helpHeading = regexp.MustCompile(`^(\S.*):$`)
	helpCommand = regexp.MustCompile(`^  (\S+) `)
	helpFlag    = regexp.MustCompile(`^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
)

func TestTheReleasedCommandsAndFlagsAreUnchanged(t *testing.T) {
	t.Parallel()
	swell := filepath.Join(t.TempDir(), "swell")
	_, err := output("go", "build", "-ldflags", "-s -w", "-o", swell, "./cmd/swell")
	check(t, err)
	items := commandItems(t, swell, nil)
	for _, p := range source(t) {
		if p.Name() == "main" && p.shipped() {
			items = append(items, "program "+shortPath(p.Package))
		}
	}
	requireReleased(t, "commands", items)
}

// commandItems lists a command, its flags and its subcommands, as its help shows them.
func commandItems(t *testing.T, swell string, command []string) []string {
	help, err := output(swell, append(slices.Clone(command), "--help")...)
	check(t, err)
	name := strings.Join(append([]string{"swell"}, command...), " ")
	items := []string{"command " + name}
	_, sections, _ := strings.Cut(string(help), "Usage:\n")
	var heading string
	for line := range strings.SplitSeq(sections, "\n") {
		if match := helpHeading.FindStringSubmatch(line); match != nil {
			heading = match[1]
		} else if match := helpFlag.FindStringSubmatch(line); match != nil && strings.HasSuffix(heading, "Flags") {
			short, long, value := match[1], match[2], "takes no value"
			if match[3] != "" {
				value = "takes a value"
			}
			items = append(items, "flag "+name+" "+long+": "+value)
			if short != "" {
				items = append(items, "flag "+name+" "+short+": short for "+long)
			}
		} else if match := helpCommand.FindStringSubmatch(line); match != nil && listsCommands(heading) {
			items = append(items, commandItems(t, swell, append(slices.Clone(command), match[1]))...)
		}
	}
	return items
}

// listsCommands is true of any heading that has no other meaning, since a group of commands may have any title.
func listsCommands(heading string) bool {
	return !slices.Contains([]string{"", "Aliases", "Examples", "Flags", "Global Flags", "Additional help topics"}, heading)
}
