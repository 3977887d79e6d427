// Command swell tries, checks and explains Swell's scaling, and runs it over local processes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // A second signal ends us at once.

	root := &cobra.Command{
		Use:           "swell",
		Short:         "An event-driven autoscaler for Knative Serving",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		demoCommand(),
		demoServiceCommand(),
		runCommand(),
		simulateCommand(),
		tuneCommand(),
		checkCommand(),
		explainCommand(),
	)
	if err := root.ExecuteContext(ctx); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintln(os.Stderr, "swell:", err)
		}
		os.Exit(1)
	}
}

func terminalLogger(level zapcore.Level) *zap.SugaredLogger {
	config := zap.NewDevelopmentEncoderConfig()
	config.EncodeTime, config.ConsoleSeparator = zapcore.TimeEncoderOfLayout("15:04:05.000"), " "
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(config), zapcore.Lock(os.Stderr), level)).Sugar()
}
