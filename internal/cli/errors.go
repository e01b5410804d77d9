package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"changeover.dev/changeover/api/v1alpha1"
)

// explain gives an error from the cluster its cause and its fix.
func explain(err error) string {
	var status *apierrors.StatusError
	switch unreachable, isNetwork := errors.AsType[*url.Error](err); {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case isNetwork:
		return fmt.Sprintf("cannot reach the cluster (%v); check --kubeconfig and --context, and that kubectl version answers", unreachable.Err)
	case !errors.As(err, &status):
		return err.Error()
	case apierrors.IsUnauthorized(err):
		return "the cluster does not accept your credentials; log in again, or check --kubeconfig and --context"
	case apierrors.IsForbidden(err):
		return fmt.Sprintf("%v; ask the cluster's administrator for that right", err)
	case isKindMissing(err):
		return "the cluster does not serve " + v1alpha1.GroupVersion.String() + "; install Changeover and its CRDs first"
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("%v; check the name and --namespace, or see kubectl changeover list -A", err)
	default:
		return err.Error()
	}
}

// isKindMissing tells a kind that is not served, where the server has no status to send, from an absent object.
func isKindMissing(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) &&
		(apierrors.IsUnexpectedServerError(err) || status.ErrStatus.Details == nil || status.ErrStatus.Details.Name == "")
}

func isUnreachable(err error) bool { return errors.As(err, new(*url.Error)) }
