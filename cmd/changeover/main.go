// Command changeover is the operator.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"changeover.dev/changeover/internal/operator"
	"changeover.dev/changeover/internal/version"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "changeover:", strings.ReplaceAll(err.Error(), "\n", "; "))
		os.Exit(1)
	}
}

func run(args []string) error {
	var options operator.Options
	flags := pflag.NewFlagSet("changeover", pflag.ContinueOnError)
	flags.SetOutput(os.Stdout)
	options.AddFlags(flags)
	showVersion := flags.Bool("version", false, "print the version and exit")

	err := flags.Parse(args)
	invalid, isInvalid := errors.AsType[*pflag.InvalidValueError](err)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return nil
	case isInvalid:
		flag := invalid.GetFlag()
		return fmt.Errorf("--%s cannot be %q (%s); its default is %s", flag.Name, invalid.GetValue(), flag.Usage, flag.DefValue)
	case err != nil:
		return fmt.Errorf("%w; --help lists the flags", err)
	case flags.NArg() > 0:
		return fmt.Errorf("%q is not a flag; --help lists them", flags.Arg(0))
	case *showVersion:
		fmt.Println("changeover", version.String())
		return nil
	}

	if options.ProfileAddress == "0" {
		runtime.MemProfileRate = 0 // its table takes 1.4 MiB
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: options.LogLevel}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	return operator.Run(signals.SetupSignalHandler(), options)
}
