package main

import (
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/swell/swell/cmd/swell/internal/local"
	"github.com/swell/swell/config/settings"
)

// localMaxScale stands in for an unlimited max-scale: one machine is no cluster.
const localMaxScale = 100

type runFlags struct {
	listen, file string
	concurrency  int32
	set          []string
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
			options, err := flags.options(command.Flags().Changed("container-concurrency"))
			if err != nil {
				return err
			}
			options.Command, options.Stdout, options.Stderr = args, os.Stdout, os.Stderr
			options.Logger = terminalLogger(zap.InfoLevel)
			if options.Listener, err = new(net.ListenConfig).Listen(command.Context(), "tcp", flags.address()); err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			return local.Run(command.Context(), options)
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:8080", "the `address` to serve; a bare port means loopback")
	command.Flags().Int32Var(&flags.concurrency, "container-concurrency", 0, "the `requests` that one process takes at once; 0 is any number")
	command.Flags().StringVarP(&flags.file, "filename", "f", "", "a `file` with a Knative Service, for its annotations and containerConcurrency")
	command.Flags().StringArrayVar(&flags.set, "set", nil, "a setting, as `KEY=VALUE`; overrides the file, and may be repeated")
	return command
}

func (f *runFlags) address() string {
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return net.JoinHostPort("127.0.0.1", f.listen)
	}
	return f.listen
}

func (f *runFlags) options(concurrencyGiven bool) (local.Options, error) {
	var service settings.Local
	if f.file != "" {
		file, err := os.Open(f.file)
		if err != nil {
			return local.Options{}, err
		}
		defer file.Close()
		if err := service.Read(file); err != nil {
			return local.Options{}, fmt.Errorf("%s: %w", f.file, err)
		}
	}
	if f.concurrency < 0 {
		return local.Options{}, fmt.Errorf("--container-concurrency is %d: want at least 0", f.concurrency)
	}
	if concurrencyGiven {
		service.ContainerConcurrency = int64(f.concurrency)
	}
	for _, assignment := range f.set {
		if err := service.Set(assignment); err != nil {
			return local.Options{}, fmt.Errorf("--set: %w", err)
		}
	}
	resolved, err := service.Resolve()
	if spec := &resolved.Spec; spec.MaxScale == 0 {
		spec.MaxScale = max(localMaxScale, spec.MinScale, spec.InitialScale)
	}
	return local.Options{Settings: resolved, Concurrency: int(service.ContainerConcurrency)}, err
}
