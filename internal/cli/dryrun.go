package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// dryRun is the value of --dry-run. It takes kubectl's words; with either, the server judges the change and stores nothing.
type dryRun bool

func (d *dryRun) String() string { return map[dryRun]string{false: "none", true: "server"}[*d] }

func (*dryRun) Type() string { return "mode" }

func (d *dryRun) Set(value string) error {
	on, ok := map[string]dryRun{"server": true, "client": true, "true": true, "none": false, "false": false}[value]
	if *d = on; !ok {
		return errors.New("write --dry-run, or leave it out")
	}
	return nil
}

func (d *dryRun) addTo(command *cobra.Command) {
	command.Flags().VarPF(d, "dry-run", "", "say what would be done, and change nothing").NoOptDefVal = "server"
}

// writer is the client for a command's changes.
func (d *dryRun) writer(c client.Client) client.Client {
	if c = client.WithFieldOwner(c, fieldManager); *d {
		return client.NewDryRunClient(c)
	}
	return c
}

func (d *dryRun) suffix() string {
	if *d {
		return " (dry run)"
	}
	return ""
}
