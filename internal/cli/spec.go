package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"orcfan/internal/spec"
	"orcfan/job"
)

// specOf gathers a command's settings. Flags override the job file, which
// overrides the environment.
func specOf(c *cli.Context) (s job.Spec, err error) {
	if c.IsSet("job") {
		if s, err = job.ReadFile(c.String("job")); err != nil {
			return s, &job.UsageError{Err: fmt.Errorf("--job: %w", err)}
		}
	}
	given := c.LocalFlagNames() // IsSet searches all flags for each one that was not given
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if !slices.Contains(given, name) || !slices.ContainsFunc(spec.Settings(), func(setting spec.Setting) bool { return setting.Name == name }) {
			continue
		}
		values := []string{c.String(name)}
		if isRepeatable(flag) {
			values = c.StringSlice(name)
		}
		if err := spec.Set(&s, name, values...); err != nil {
			return s, usagef("--%s: %v", name, err)
		}
	}
	s.Keytab = cmp.Or(s.Keytab, os.Getenv("ORCFAN_KEYTAB"))
	s.Principal = cmp.Or(s.Principal, os.Getenv("ORCFAN_PRINCIPAL"))
	if name, ok := strings.CutPrefix(s.Schema, "@"); ok {
		if s.Schema, err = readText(name); err != nil {
			return s, usagef("--schema: %v", err)
		}
	} else if info, err := os.Stat(s.Schema); err == nil && !info.IsDir() && !strings.ContainsAny(s.Schema, " :") {
		return s, usagef("--schema takes the columns themselves; to read them from that file, write @%s", s.Schema)
	}
	return s, nil
}

func readText(name string) (string, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	if err == nil && strings.TrimSpace(text) == "" {
		err = fmt.Errorf("%s is empty", name)
	}
	return text, err
}
