package cli

import (
	"fmt"
	"io"
	"strings"
)

// sheet is a headline and labelled lines below it.
type sheet struct {
	text      strings.Builder
	lastLabel string
}

func (s *sheet) headline(format string, args ...any) { fmt.Fprintf(&s.text, format+"\n", args...) }

// line leaves out a label that the line above has.
func (s *sheet) line(label, format string, args ...any) {
	shown := label
	if label == s.lastLabel {
		shown = ""
	}
	s.lastLabel = label
	fmt.Fprintf(&s.text, "  %-10s%s\n", shown, fmt.Sprintf(format, args...))
}

func (s *sheet) write(w io.Writer) error {
	_, err := io.WriteString(w, s.text.String())
	return err
}
