package input

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"orcfan/internal/input/orcin"
	"orcfan/orcreader"
	"orcfan/schema"
	"orcfan/storage"
)

// sampleFooters is the most ORC files whose columns make up the schema.
const sampleFooters = 2000

// surveyORC joins the files' schemas, and learns from one how far its bytes expand.
func (s *Source) surveyORC(ctx context.Context, o Options) (found, error) {
	if i := slices.IndexFunc(s.files, func(f File) bool { return f.Stdin }); i >= 0 {
		return found{}, refuse(&s.files[i], errors.New("ORC is read from its end, so it cannot come from a pipe; save it to a file"))
	}
	if s.KeepLines {
		return found{}, storage.Permanent(errors.New("--format text passes lines through, and ORC input has none; use orcfan cat to print it"))
	}
	files := spread(s.files, sampleFooters)
	known := cmp.Or(o.Schema, o.TableSchema) != nil
	schemas := make([]*schema.Type, len(files))
	var largest *File
	for _, f := range files {
		if largest == nil || f.Size > largest.Size {
			largest = f
		}
	}
	err := storage.InParallel(ctx, files, func(ctx context.Context, i int, f *File) error {
		file, err := s.openFile(ctx, f)
		if err != nil {
			return err
		}
		defer file.Close()
		footer, err := s.readFooter(f, file)
		if err != nil {
			return err
		}
		if schemas[i] = footer.FileSchema(); footer.Rows() == 0 {
			schemas[i] = nil
		}
		if f == largest {
			s.Expansion, err = expansion(footer, f.Size)
			if schemas[i] == nil && !known {
				schemas[i] = footer.FileSchema()
			}
		}
		return err
	})
	if err != nil {
		return found{}, err
	}
	return joinSchemas(files, schemas, known)
}

// usualExpansion stands in where rows cannot be sampled.
const usualExpansion = 4

// expansion decodes a few rows, to weigh a stored byte against a byte of text.
func expansion(footer *orcreader.File, size int64) (float64, error) {
	d := orcreader.Decoder{BatchRows: 1024, BufferBytes: 256 << 10}
	d.Reset(footer, 0, len(footer.Stripes()))
	batch, err := d.Next()
	if err == io.EOF {
		return 1, nil
	} else if large, ok := errors.AsType[*orcreader.DictionaryError](err); ok {
		// The job may not need those columns. The rows hold each entry at least once.
		return max(usualExpansion, float64(large.Bytes)/float64(footer.Stripes()[0].Length)), nil
	} else if err != nil {
		return 0, markDamage(err)
	}
	return max(1, float64(batch.Size())/float64(batch.Len)*float64(footer.Rows())/float64(size)), nil
}

// joinSchemas gives the columns of all files. Those that have names go first,
// for the others to be matched with by position. Where a schema is known, it
// and not another file decides whether a type fits.
func joinSchemas(files []*File, schemas []*schema.Type, known bool) (found, error) {
	f, index := found{unnamed: true}, map[string]int{}
	for _, unnamed := range []bool{false, true} {
		var last *schema.Type
		for i, t := range schemas {
			if t == nil || last != nil && t.Equal(last) || orcin.Unnamed(t) != unnamed {
				continue
			}
			last, f.unnamed = t, f.unnamed && unnamed
			for position, field := range t.Fields {
				at, seen := index[strings.ToLower(field.Name)]
				if unnamed {
					at, seen = position, position < len(f.fields)
				}
				if !seen {
					index[strings.ToLower(field.Name)] = len(f.fields)
					f.fields, f.origins = append(f.fields, field), append(f.origins, files[i])
				} else if merged := orcin.Merge(f.fields[at].Type, field.Type); merged != nil {
					f.fields[at].Type = merged
				} else if !known {
					return f, refuse(files[i], orcin.Clash(field.Name, field.Type, f.fields[at].Type, f.origins[at].URL))
				}
			}
		}
	}
	return f, nil
}
