package job

import (
	"context"
	"path"
)

// DryRun plans a job and makes the checks that Run makes before any work. It
// changes nothing, and reads only the start of the input.
func DryRun(ctx context.Context, spec Spec) (*Preview, error) {
	d, err := openDestination(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer d.mounts.Close()
	l, err := d.prepare(ctx)
	if err != nil {
		return nil, err
	}
	p := &Preview{
		Reading: l.reading, Done: l.Done, InputFiles: len(l.files), InputBytes: l.inputBytes(), Workers: d.budget.Workers,
	}
	if l.Done != nil {
		return p, nil
	}
	p.SplitSize = l.splitOptions().Size
	for _, o := range l.tables {
		out := PreviewOutput{Name: o.Name, URL: d.fsys.URL(path.Join(d.dir, o.root)), Format: o.Format, Keys: o.Keys, Where: o.Where}
		if !o.isText() {
			out.Columns = o.stored
		}
		p.Outputs = append(p.Outputs, out)
	}
	p.Replaced, err = l.Load.Preview(ctx, nil)
	return p, err
}
