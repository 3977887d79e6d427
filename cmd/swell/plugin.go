package main

import (
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"
)

// hosts has the programs that run us as a plugin, by the file name that each looks for.
var hosts = map[string]string{"kubectl-swell": "kubectl", "kn-swell": "kn"}

// kubectlCompleter is the program that kubectl asks to complete a plugin's arguments.
const kubectlCompleter = "kubectl_complete-swell"

// ownName matches swell where an example runs it.
var ownName = regexp.MustCompile(`(?m)(^\s*|[|(] ?)swell `)

// actAs fits the command to the name in args[0].
func actAs(root *cobra.Command, args []string) {
	name := filepath.Base(args[0])
	if name == kubectlCompleter {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
	host, isPlugin := hosts[name]
	if !isPlugin {
		return
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " swell"}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		command.Example = ownName.ReplaceAllString(command.Example, "${1}"+host+" swell ")
	}
}
