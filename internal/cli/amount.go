package cli

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// amount is a flag that takes a number or a percent.
type amount struct{ value *intstr.IntOrString }

var amountForm = regexp.MustCompile(`^((0|[1-9][0-9]{0,4})|(0|[1-9][0-9]{0,2})%)$`)

func (*amount) Type() string { return "amount" }

func (a *amount) String() string {
	if a.value == nil {
		return ""
	}
	return a.value.String()
}

func (a *amount) Set(text string) error {
	if !amountForm.MatchString(text) {
		return errors.New("write a number such as 2, or a percent such as 25%")
	}
	a.value = new(intstr.Parse(text))
	return nil
}
