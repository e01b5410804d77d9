package cluster

import (
	"cmp"
	"fmt"

	"changeover.dev/changeover/test/programs"
)

// OperatorOptions shape an operator's command line. The zero value works.
type OperatorOptions struct {
	// Kubeconfig is that of OperatorUser by default.
	Kubeconfig string
	// Program is this checkout's operator by default.
	Program string
	// Args go after the usual flags, and so override them.
	Args []string
}

// An Operator is cmd/changeover, running as a process of its own.
type Operator struct {
	*Process
	// WebhookURL stays the same across restarts.
	WebhookURL string
}

// StartOperator builds the operator, once, and starts it. Call InstallCRDs first.
func (c *Cluster) StartOperator(options OperatorOptions) (*Operator, error) {
	if options.Program == "" {
		var err error
		if options.Program, err = programs.Build("changeover"); err != nil {
			return nil, err
		}
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	url := fmt.Sprintf("https://127.0.0.1:%d", port)
	process, err := c.StartProcess(options.Program, append([]string{
		"--kubeconfig", cmp.Or(options.Kubeconfig, c.OperatorKubeconfig),
		"--webhook-url", url,
		"--metrics-bind-address", "0",
		"--health-probe-bind-address", "0",
	}, options.Args...)...)
	if err != nil {
		return nil, err
	}
	return &Operator{Process: process, WebhookURL: url}, nil
}
