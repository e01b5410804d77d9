package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"changeover.dev/changeover/internal/cli/screen"
)

// format is the value of --output. The empty one is for people.
type format string

const (
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != formatJSON && *f != formatYAML {
		return errors.New("write json or yaml")
	}
	return nil
}

func (f *format) addTo(command *cobra.Command) {
	command.Flags().VarP(f, "output", "o", "print json or yaml")
	completeFlag(command, "output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
}

// print writes the value, or the page that draw makes of it.
func (f *format) print(out io.Writer, value any, draw func(*screen.Page)) error {
	var (
		text []byte
		err  error
	)
	switch *f {
	case formatJSON:
		text, err = json.MarshalIndent(value, "", "  ")
		text = append(escapeControls(text), '\n')
	case formatYAML:
		if text, err = json.Marshal(value); err == nil {
			text, err = yaml.JSONToYAML(escapeControls(text))
		}
	default:
		page := screen.NewPage(out)
		draw(page)
		return page.Print()
	}
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

// escapeControls escapes the control characters that JSON allows as they are, but that a terminal obeys.
func escapeControls(text []byte) []byte {
	var escaped strings.Builder
	for _, r := range string(text) {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return []byte(escaped.String())
}
