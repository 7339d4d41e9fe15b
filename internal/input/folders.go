package input

import (
	"fmt"
	"strings"

	"orcfan/internal/hivepath"
	"orcfan/internal/value"
	"orcfan/schema"
	"orcfan/vector"
)

// folderColumns returns the columns that name=value folders give. One is a
// number or a date only if its folders would be spelled the same again.
func folderColumns(files []File) (fields []schema.Field) {
	var guesses []value.Guess
	for i, f := range files {
		if f.Folder == "" || i > 0 && f.Folder == files[i-1].Folder {
			continue
		}
		for folder := range strings.SplitSeq(f.Folder, "/") {
			name, text, _ := hivepath.Split(folder)
			at := schema.StructOf(fields...).Index(name)
			if at < 0 {
				at, fields, guesses = len(fields), append(fields, schema.Field{Name: name}), append(guesses, value.Guess{})
			}
			if text != hivepath.NullValue {
				guesses[at].Add([]byte(text))
			}
		}
	}
	for i := range fields {
		if fields[i].Type = guesses[i].Type(); fields[i].Type.Kind != schema.BigInt && fields[i].Type.Kind != schema.Date {
			fields[i].Type = schema.Of(schema.String)
		}
	}
	return fields
}

// folderValues returns, for each column that a file's folders give a value, one row that holds it.
func (s *Source) folderValues(f *File) ([]*vector.Column, error) {
	if f.Folder == "" {
		return nil, nil
	}
	values := make([]*vector.Column, len(s.Columns))
	for folder := range strings.SplitSeq(f.Folder, "/") {
		name, text, _ := hivepath.Split(folder)
		at := s.Schema().Index(name)
		if at < 0 || text == "" || text == hivepath.NullValue {
			continue
		}
		var err error
		if values[at], err = value.Parse(s.Schema().Fields[at].Type, text, s.Zone.Location); err != nil && s.Columns[at].InFolder {
			return nil, refuse(f, fmt.Errorf("in its folder %s, %w; give %s another type in --schema", folder, err, name))
		}
	}
	return values, nil
}

func (s *Source) checkFolders() error {
	for i := range s.files {
		if i == 0 || s.files[i].Folder != s.files[i-1].Folder {
			if _, err := s.folderValues(&s.files[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
