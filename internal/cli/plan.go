package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"changeover.dev/changeover/internal/cli/manifest"
	"changeover.dev/changeover/internal/cli/preview"
	"changeover.dev/changeover/internal/cli/screen"
	"changeover.dev/changeover/internal/cli/workload"
	"changeover.dev/changeover/internal/kinds"
)

func (s *session) plan() *cobra.Command {
	var (
		files                         []string
		output                        format
		unavailable, surge, partition amount
		options                       preview.Options
		start, stop                   time.Duration
	)
	command := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Preview what applying a file would do; change nothing",
		Long: `Preview what applying a file would do, by running the operator's own code on
a copy of the live objects, in simulated time. It changes nothing.`,
		Example: `  kubectl changeover plan -f web.yaml
  kubectl changeover plan -f web.yaml --max-surge 0 --max-unavailable 50%`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if min(start, stop) < 0 || max(start, stop) > 24*time.Hour {
				return errors.New("write --start-time and --stop-time from 0s to 24h")
			}
			options.MaxUnavailable, options.MaxSurge, options.Partition = unavailable.value, surge.value, partition.value
			if command.Flags().Changed("start-time") {
				options.Start = &start
			}
			if command.Flags().Changed("stop-time") {
				options.Stop = &stop
			}
			return s.runPlan(command.Context(), files, options, output)
		},
	}
	addFiles(command, &files)
	output.addTo(command)
	flags := command.Flags()
	flags.Var(&unavailable, "max-unavailable", "try this maxUnavailable")
	flags.Var(&surge, "max-surge", "try this maxSurge")
	flags.Var(&partition, "partition", "try this partition")
	flags.StringVar(&options.Role, "role", "", "try the budget on this role of a GroupSet")
	flags.DurationVar(&start, "start-time", 0, "how long a replica takes to be Ready (default: as observed)")
	flags.DurationVar(&stop, "stop-time", 0, "how long a replica takes to stop (default: as observed)")
	return command
}

func (s *session) runPlan(ctx context.Context, files []string, options preview.Options, output format) error {
	documents, err := manifest.Read(files, s.In)
	if err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	var (
		edits    []preview.Edit
		failures []error
	)
	for _, document := range documents {
		if !workload.Is(document.GroupVersionKind(), kinds.All...) {
			continue
		}
		switch edit, err := s.propose(ctx, document); {
		case isKindMissing(err) || isUnreachable(err) || apierrors.IsUnauthorized(err):
			return err
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", document.Place, err))
		default:
			edits = append(edits, edit)
		}
	}
	if len(edits)+len(failures) == 0 {
		return errors.New("the input holds no PodSet, GroupSet, RolloutPolicy or workload that a policy can govern; see kubectl changeover convert")
	}
	reports, refusals := preview.Run(ctx, s.cluster, edits, options)
	for _, refusal := range refusals {
		if len(reports) > 0 && errors.As(refusal, &workload.UngovernedError{}) {
			s.warn("left out, since " + refusal.Error())
		} else {
			failures = append(failures, refusal)
		}
	}
	if len(reports) == 0 {
		return errors.Join(failures...)
	}
	return errors.Join(append(failures, output.print(s.Out, map[string]any{"items": reports}, func(page *screen.Page) {
		for i := range reports {
			page.Gap()
			drawPlan(page, &reports[i])
		}
	}))...)
}

func (s *session) propose(ctx context.Context, document manifest.Document) (preview.Edit, error) {
	switch namespace := document.GetNamespace(); {
	case document.GetName() == "":
		return preview.Edit{}, errors.New("metadata.name is missing; name the object")
	case namespace == "":
		document.SetNamespace(s.namespace)
	case *s.flags.Namespace != "" && namespace != s.namespace:
		return preview.Edit{}, fmt.Errorf("its namespace is %.80q, not %s; leave out --namespace", namespace, s.namespace)
	}
	return preview.Propose(ctx, s.cluster, document.Unstructured)
}
