package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

const (
	helpWidth  = 100
	helpIndent = 28 // where the text beside a flag starts
)

const exitCodeHelp = `
Exit codes:
  0              done
  1              failed; nothing was published or removed
  2              wrong usage
  3              verify or prove found a fault
  4              the commit began but could not end; run the command again, or recover
  130, 143, 129  interrupted before the commit
`

// The stock templates sort flags by name and do not wrap; ours keep their order.
func init() {
	cli.HelpPrinter = func(w io.Writer, _ string, subject any) {
		switch subject := subject.(type) {
		case *cli.App:
			printAppHelp(w, subject)
		case *cli.Command:
			printCommandHelp(w, subject)
		}
	}
}

// showUsage is what orcfan does with no command.
func showUsage(c *cli.Context) error {
	printAppHelp(c.App.ErrWriter, c.App)
	return usagef("name a command")
}

func printAppHelp(w io.Writer, app *cli.App) {
	fmt.Fprintf(w, "orcfan %s.\n\nUsage:\n  orcfan COMMAND [FLAGS] ARGUMENTS\n  orcfan --version\n\nCommands:\n", app.Usage)
	for _, command := range app.VisibleCommands() {
		if command.Name != "help" {
			fmt.Fprintf(w, "  %-12s%s\n", command.Name, command.Usage)
		}
	}
	fmt.Fprint(w, "\nExample:\n  orcfan run --key app_id -o hdfs:///warehouse/events 'landing/*.csv.gz'\n",
		exitCodeHelp, "\n'orcfan COMMAND --help' shows a command's flags and examples.\n")
}

// printCommandHelp shows a command's UsageText as its examples.
func printCommandHelp(w io.Writer, command *cli.Command) {
	fmt.Fprintf(w, "Usage:\n  orcfan %s %s\n\n%s\n\nExamples:\n  %s\n", command.Name, command.ArgsUsage,
		wrap(command.Description, 0), strings.ReplaceAll(command.UsageText, "\n", "\n  "))
	group := ""
	for _, flag := range command.VisibleFlags() {
		if flag == cli.HelpFlag {
			continue
		}
		if heading := flag.(cli.CategorizableFlag).GetCategory(); heading != group {
			group = heading
			fmt.Fprintf(w, "\n%s:\n", group)
		}
		synopsis, text := describeFlag(flag)
		fmt.Fprintf(w, "  %-*s %s\n", helpIndent-3, synopsis, wrap(text, helpIndent))
	}
}

// describeFlag takes a flag's placeholder from the backquotes that open its usage.
func describeFlag(flag cli.Flag) (synopsis, text string) {
	var names []string
	for _, name := range flag.Names() {
		names = append(names, dashed(name))
	}
	synopsis, text = strings.Join(names, ", "), flag.(cli.DocGenerationFlag).GetUsage()
	if rest, ok := strings.CutPrefix(text, "`"); ok {
		placeholder, rest, _ := strings.Cut(rest, "` ")
		return synopsis + " " + placeholder, rest
	}
	return synopsis, text
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// wrap breaks text that starts at a column into lines that start there too.
func wrap(text string, column int) string {
	var b strings.Builder
	used := column
	for i, word := range strings.Fields(text) {
		if i > 0 && used+1+len(word) > helpWidth {
			b.WriteString("\n" + strings.Repeat(" ", column))
			used = column
		} else if i > 0 {
			b.WriteByte(' ')
			used++
		}
		b.WriteString(word)
		used += len(word)
	}
	return b.String()
}
