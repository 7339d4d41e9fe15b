package input

import (
	"context"
	"io"

	"orcfan/storage"
)

// Open settles how the files are read, from the options and a look at some of them.
func Open(ctx context.Context, files []File, o Options) (*Source, error) {
	s := &Source{files: files, last: o.LastSchema, DictionaryBytes: o.DictionaryBytes}
	if err := s.apply(o); err != nil {
		return nil, storage.Permanent(err)
	}
	if err := s.detectFormat(ctx); err != nil {
		return nil, err
	}
	s.fillDialect(o)
	var f found
	var err error
	if s.settings.Format == formatORC {
		f, err = s.surveyORC(ctx, o)
	} else {
		f, err = s.surveyText(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	if s.settings.Format == formatText && len(f.fields) == 1 && !s.Given && o.Format == "" {
		s.note("read as Hive text with one field to a line; for another format, pass --input-format")
	}
	if err := s.resolve(f, o); err != nil {
		return nil, storage.Permanent(err)
	}
	return s, s.settleLayout(ctx)
}

func (s *Source) detectFormat(ctx context.Context) (err error) {
	if s.settings.Format == "" {
		s.settings.Format, err = chooseFormat(s.files)
	}
	if s.settings.Format != "" || err != nil {
		return err
	}
	s.settings.Format = formatText
	if len(s.files) == 0 || s.files[0].Stdin {
		return nil
	}
	file, err := s.openFile(ctx, &s.files[0])
	if err != nil {
		return err
	}
	defer file.Close()
	head := make([]byte, min(sniffed, s.files[0].Size))
	if _, err := io.ReadFull(&stored{file: file, end: s.files[0].Size}, head); err != nil {
		return err
	}
	if looksLikeORC(head) {
		s.settings.Format = formatORC
	}
	return nil
}
