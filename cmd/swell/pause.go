package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/swell/swell/cmd/swell/internal/ask"
	"github.com/swell/swell/cmd/swell/internal/screen"
)

func pauseCommand() *cobra.Command {
	var (
		kube     *kubeconfig
		replicas int32
	)
	command := &cobra.Command{
		Use:   "pause NAME",
		Short: "Freeze or set the count of a service's live revisions, or of one revision",
		Long:  "Freeze or set the count of a service's live revisions, or of one revision, until swell resume.\nIt starts no roll-out, and a later revision is not paused. At zero, requests get a 503 at once.",
		Example: `  swell pause hello               # keep the pods that it has
  swell pause hello --replicas 5
  swell pause hello --replicas 0  # turn it off`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			value, at := "true", "its count"
			if replicas < 0 {
				return fmt.Errorf("--replicas is %d: want at least 0", replicas)
			} else if command.Flags().Changed("replicas") {
				value = strconv.Itoa(int(replicas))
				at = value
			}
			cluster, namespace, err := kube.connect()
			if err != nil {
				return err
			}
			done, err := cluster.Pause(command.Context(), namespace, args[0], value)
			printPaused(command, done, "is paused at "+at)
			return err
		},
	}
	kube = kubeconfigFlags(command)
	command.ValidArgsFunction = kube.completeServices
	command.Flags().Int32Var(&replicas, "replicas", 0, "the `pods` of each revision (default those that it has)")
	return command
}

func resumeCommand() *cobra.Command {
	var kube *kubeconfig
	command := &cobra.Command{
		Use:     "resume NAME",
		Short:   "Let the load set the count of a paused service or revision again",
		Example: `  swell resume hello -n shop`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			cluster, namespace, err := kube.connect()
			if err != nil {
				return err
			}
			done, err := cluster.Resume(command.Context(), namespace, args[0])
			if err == nil && len(done.Revisions) == 0 {
				_, _ = fmt.Fprintf(command.OutOrStdout(), "No revision of %s has a pause of its own.\n", args[0])
			}
			printPaused(command, done, "is resumed")
			return err
		},
	}
	kube = kubeconfigFlags(command)
	command.ValidArgsFunction = kube.completeServices
	return command
}

func printPaused(command *cobra.Command, done ask.Paused, state string) {
	for _, name := range done.Revisions {
		_, _ = fmt.Fprintf(command.OutOrStdout(), "Revision %s %s.\n", name, state)
	}
	for _, warning := range done.Warnings {
		command.PrintErrln("warning:", screen.Plain(warning))
	}
}
