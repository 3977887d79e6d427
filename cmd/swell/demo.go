package main

import (
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/swell/swell/cmd/swell/internal/demo"
)

// demoService is the hidden command by which the demo runs this program as its service.
const demoService = "demo-service"

func demoCommand() *cobra.Command {
	var page pageFlag
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch a built-in service scale from zero under a wave of load, and back",
		Example: `  swell demo
  swell demo --dashboard 8090`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			listener, err := page.listen(command.Context())
			if err != nil {
				return err
			}
			return demo.Run(command.Context(), []string{self, demoService}, os.Stdout, listener, terminalLogger(zap.WarnLevel))
		},
	}
	page.register(command)
	return command
}

func demoServiceCommand() *cobra.Command {
	return &cobra.Command{
		Use:    demoService,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return demo.Serve(command.Context(), os.Getenv("PORT"))
		},
	}
}
