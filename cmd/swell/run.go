package main

import (
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/swell/swell/cmd/swell/internal/local"
)

// localMaxScale stands in for an unlimited max-scale: one machine is no cluster.
const localMaxScale = 100

type runFlags struct {
	listen  string
	page    pageFlag
	service serviceFlags
}

func runCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARGUMENT]...",
		Short: "Scale any HTTP server that listens on $PORT, as local processes",
		Example: `  swell run -- sh -c 'exec python3 -m http.server --bind 127.0.0.1 $PORT'
  swell run --container-concurrency 4 --set window=10s --set max-scale=8 -- ./server
  swell run -f service.yaml -- ./server`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("no command to scale; give it after --")
			}
			options, err := flags.options(command)
			if err != nil {
				return err
			}
			options.Command, options.Stdout, options.Stderr = args, os.Stdout, os.Stderr
			options.Logger = terminalLogger(zap.InfoLevel)
			if options.Listener, err = new(net.ListenConfig).Listen(command.Context(), "tcp", withHost(flags.listen)); err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			if options.Dashboard, err = flags.page.listen(command.Context()); err != nil {
				return err
			}
			return local.Run(command.Context(), options)
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:8080", "the `address` to serve; a bare port means loopback")
	flags.page.register(command)
	flags.service.register(command)
	return command
}

// withHost puts a bare port on loopback.
func withHost(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return net.JoinHostPort("127.0.0.1", address)
	}
	return address
}

func (f *runFlags) options(command *cobra.Command) (local.Options, error) {
	service, err := f.service.read(command)
	if err != nil {
		return local.Options{}, err
	}
	resolved, err := service.Resolve()
	if spec := &resolved.Spec; spec.MaxScale == 0 {
		spec.MaxScale = max(localMaxScale, spec.MinScale, spec.InitialScale)
	}
	return local.Options{Settings: resolved, Concurrency: int(service.ContainerConcurrency)}, err
}
