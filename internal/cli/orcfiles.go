package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"orcfan/internal/input"
	"orcfan/orcreader"
	"orcfan/storage/mount"
)

// eachORCFile opens, in turn, the files that the arguments name as a job's inputs would.
func eachORCFile(c *cli.Context, visit func(*orcreader.File) error) error {
	if c.NArg() == 0 || slices.Contains(c.Args().Slice(), "-") {
		return usagef("%s needs ORC files, folders or globs; it cannot read standard input", c.Command.Name)
	}
	options, err := mountOptions(c)
	if err != nil {
		return err
	}
	mounts := mount.New(options)
	defer mounts.Close()
	listing, err := input.List(c.Context, mounts, c.Args().Slice())
	if err != nil {
		return err
	}
	if listing.ZeroByte+listing.BeingWritten > 0 {
		notef(c, "skipped %s", skippedFiles(0, 0, listing.BeingWritten, listing.ZeroByte))
	}
	for _, file := range listing.Files {
		if err := visitORCFile(c, file, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitORCFile(c *cli.Context, file input.File, visit func(*orcreader.File) error) error {
	handle, err := file.FS.Open(c.Context, file.Path)
	if err != nil {
		return err
	}
	defer handle.Close()
	options := orcreader.Options{Name: file.URL}
	if c.IsSet("columns") {
		spec, err := specOf(c)
		if err != nil {
			return err
		}
		options.Columns = spec.Columns
	}
	orc, err := orcreader.Open(handle, handle.Size(), options)
	if err != nil {
		return err
	}
	return visit(orc)
}
