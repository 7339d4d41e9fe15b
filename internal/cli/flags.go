package cli

import (
	"encoding/json"
	"strings"

	"github.com/urfave/cli/v2"

	"orcfan/storage/mount"
)

// A flag's names are given as "long" or "long short". The usage of one that
// takes a value starts with a placeholder in backquotes.

func valueFlag(group, names, usage string) *cli.StringFlag {
	all := strings.Fields(names)
	return &cli.StringFlag{Category: group, Name: all[0], Aliases: all[1:], Usage: usage}
}

func listFlag(group, names, usage string) cli.Flag {
	all := strings.Fields(names)
	return &cli.StringSliceFlag{Category: group, Name: all[0], Aliases: all[1:], Usage: usage, KeepSpace: true}
}

func switchFlag(group, name, usage string) cli.Flag {
	return &cli.BoolFlag{Category: group, Name: name, Usage: usage}
}

const ownFlags = "Flags"

// withCommonFlags adds the flags that every command takes.
func withCommonFlags(flags ...cli.Flag) []cli.Flag {
	const group = "Common"
	keytab := valueFlag(group, "keytab", "`FILE` log in to Kerberos from a keytab, not the ticket cache (default: $ORCFAN_KEYTAB)")
	principal := valueFlag(group, "principal", "`NAME` whom to log in as (default: $ORCFAN_PRINCIPAL)")
	return append(flags,
		switchFlag(group, "json", "print the result as JSON on standard output"),
		keytab, principal,
		listFlag(group, "hadoop D", "`NAME=VALUE` override a Hadoop setting; repeatable"))
}

// oneArgument returns the argument of a command that takes exactly one.
func oneArgument(c *cli.Context, what string) (string, error) {
	if c.NArg() == 0 || c.Args().First() == "" {
		return "", usagef("%s needs %s", c.Command.Name, what)
	}
	if c.NArg() > 1 {
		return "", usagef("%s takes one argument, %s, but got %d: %s", c.Command.Name, what, c.NArg(), strings.Join(c.Args().Slice(), " "))
	}
	return c.Args().First(), nil
}

// mountsOf returns the file systems that the common flags lead to. The caller closes them.
func mountsOf(c *cli.Context) (*mount.Table, error) {
	spec, err := specOf(c)
	if err != nil {
		return nil, err
	}
	return mount.New(mount.Options{
		Keytab:    spec.Keytab,
		Principal: spec.Principal,
		Hadoop:    spec.Hadoop,
		Notify:    func(message string) { notef(c, "%s", message) },
	}), nil
}

func printJSON(c *cli.Context, result any) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}
