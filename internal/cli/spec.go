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

	"orcfan/job"
)

// specOf gathers a command's settings. Flags override the job file, which
// overrides the environment.
func specOf(c *cli.Context) (spec job.Spec, err error) {
	if c.IsSet("job") {
		if spec, err = job.ReadFile(c.String("job")); err != nil {
			return spec, &job.UsageError{Err: fmt.Errorf("--job: %w", err)}
		}
	}
	settings := job.Settings()
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if !c.IsSet(name) || !slices.Contains(settings, name) {
			continue
		}
		values := []string{c.String(name)}
		if isRepeatable(flag) {
			values = c.StringSlice(name)
		}
		if err := spec.Set(name, values...); err != nil {
			return spec, usagef("--%s: %v", name, err)
		}
	}
	spec.Keytab = cmp.Or(spec.Keytab, os.Getenv("ORCFAN_KEYTAB"))
	spec.Principal = cmp.Or(spec.Principal, os.Getenv("ORCFAN_PRINCIPAL"))
	if name, ok := strings.CutPrefix(spec.Schema, "@"); ok {
		if spec.Schema, err = readText(name); err != nil {
			return spec, usagef("--schema: %v", err)
		}
	} else if info, err := os.Stat(spec.Schema); err == nil && !info.IsDir() && !strings.ContainsAny(spec.Schema, " :") {
		return spec, usagef("--schema takes the columns themselves; to read them from that file, write @%s", spec.Schema)
	}
	return spec, nil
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
