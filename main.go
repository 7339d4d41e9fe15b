// Orcfan splits records into one ORC file per key, exactly once.
// Run `orcfan help` for its commands.
package main

import (
	"os"

	"orcfan/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
