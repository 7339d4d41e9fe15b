package job

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"orcfan/hdfsout"
	"orcfan/internal/table"
	"orcfan/orcwriter"
	"orcfan/storage"
)

// maxOutputs is the most named outputs in a job.
const maxOutputs = 1000

// The styles of folder name.
const hiveStyle, bareStyle = "hive", "bare"

// namedLayout is an output as the user describes it, with its defaults filled in.
type namedLayout struct {
	Name string
	NamedOutput
}

func (l namedLayout) isText() bool { return l.Format == table.Text }

// blame says which output an error is about, if the job has several.
func (l namedLayout) blame(err error) error {
	if err == nil || l.Name == "" {
		return err
	}
	return fmt.Errorf("output %s: %w", l.Name, err)
}

func namedLayouts(spec *Spec) ([]namedLayout, error) {
	if len(spec.Outputs) > maxOutputs {
		return nil, fmt.Errorf("there are %d named outputs; a job takes %d at most", len(spec.Outputs), maxOutputs)
	}
	var layouts []namedLayout
	for _, name := range slices.Sorted(maps.Keys(spec.Outputs)) {
		l := namedLayout{name, spec.Outputs[name]}
		l.Folder = strings.TrimSuffix(cmp.Or(l.Folder, name), "/")
		if err := l.checkFolder(layouts); err != nil {
			return nil, err
		}
		layouts = append(layouts, l)
	}
	if layouts == nil {
		layouts = []namedLayout{{NamedOutput: NamedOutput{Layout: spec.Layout}}}
	}
	for i := range layouts {
		l := &layouts[i]
		l.inherit(spec.Layout)
		if err := l.check(spec.Mapper != nil); err != nil {
			return nil, l.blame(err)
		}
	}
	return layouts, nil
}

func (l *namedLayout) checkFolder(others []namedLayout) error {
	if l.Name == "" {
		return fmt.Errorf("a named output has no name")
	}
	if !fs.ValidPath(l.Folder) || slices.ContainsFunc(strings.Split(l.Folder, "/"), storage.Hidden) ||
		strings.ContainsAny(l.Folder, ":=") || strings.ContainsFunc(l.Folder, unicode.IsControl) {
		return fmt.Errorf("output %s: %q cannot be its folder; give it a relative path without : or =, in which no name starts with _ or a dot", l.Name, l.Folder)
	}
	for _, other := range others {
		if table.Overlap(l.Folder, other.Folder) {
			return fmt.Errorf("outputs %s and %s would share the folder %s; give each its own", other.Name, l.Name, min(l.Folder, other.Folder))
		}
	}
	return nil
}

// inherit takes from the job what an output does not say itself. What belongs
// to one format does not pass to an output of another.
func (l *Layout) inherit(job Layout) {
	list := func(own *[]string, fallback []string) {
		if *own == nil {
			*own = fallback
		}
	}
	list(&l.Keys, job.Keys)
	list(&l.SortBy, job.SortBy)
	l.Where = cmp.Or(l.Where, job.Where)
	l.DirStyle = cmp.Or(l.DirStyle, job.DirStyle)
	l.NullKey = cmp.Or(l.NullKey, job.NullKey)
	l.FileSize = cmp.Or(l.FileSize, job.FileSize, defaultFileSize)
	l.Format = cmp.Or(l.Format, job.Format)
	if strings.EqualFold(l.Format, table.Text) == strings.EqualFold(job.Format, table.Text) {
		list(&l.Columns, job.Columns)
		list(&l.Bloom, job.Bloom)
		l.Compression = cmp.Or(l.Compression, job.Compression)
	}
}

func (l *namedLayout) check(mapped bool) (err error) {
	if err := cmp.Or(choose("format", &l.Format, table.ORC, table.Text), choose("dir-style", &l.DirStyle, hiveStyle, bareStyle)); err != nil {
		return err
	}
	switch {
	case l.FileSize < 0:
		return fmt.Errorf("--file-size must be above 0")
	case l.Schema != "" && !mapped:
		return fmt.Errorf("an output has its own schema only in a job with a Mapper")
	case !l.isText():
		_, err = orcwriter.ParseCompression(l.Compression)
	case mapped:
		return fmt.Errorf("--format text passes the input's lines through, so a Mapper cannot write to it")
	case len(l.Columns) > 0 || len(l.Bloom) > 0:
		return fmt.Errorf("--format text passes whole lines through; --columns and --bloom need --format orc")
	default:
		_, err = hdfsout.ParseTextCodec(l.Compression)
	}
	return err
}
