package cli

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestAPercentIsLoweredBeforeTheCountIsKnown(t *testing.T) {
	got := intstr.FromString("50%")
	_, err := lower([]partition{{name: "partition", value: got, set: func(to intstr.IntOrString) { got = to }}}, intstr.FromString("25%"))
	if err != nil || got.String() != "25%" {
		t.Errorf("the partition is %s, with error %v; want 25%%", &got, err)
	}
}
