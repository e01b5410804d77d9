package cli

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestAPartitionIsLoweredBeforeTheCountIsKnown(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"50%", "25%", "25%"}, {"5", "2", "2"}, {"50%", "0", "0"}, {"5", "0%", "0%"},
		// 10 may be more than half.
		{"50%", "10", "50%"}, {"20", "10%", "20"}, {"25%", "50%", "25%"},
	} {
		got := intstr.Parse(c.from)
		_, err := lower([]partition{{name: "partition", value: got, set: func(to intstr.IntOrString) { got = to }}}, intstr.Parse(c.to))
		if refused := c.want == c.from; got.String() != c.want || refused != (err != nil) {
			t.Errorf("from %s to %s: the partition is %s, with error %v; want %s", c.from, c.to, &got, err, c.want)
		}
	}
}
